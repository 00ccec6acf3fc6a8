apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Values.claimName | default (print .Release.Name "-data") }}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: {{ .Values.storage }}
