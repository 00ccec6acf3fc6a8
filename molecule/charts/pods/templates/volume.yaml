{{- if .Values.volume }}
{{- $name := printf "%s-%s" .Release.Namespace .Release.Name }}
# No provisioner runs on the node, so the chart brings the volume for its claim.
apiVersion: v1
kind: PersistentVolume
metadata: {name: {{ $name }}}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  storageClassName: ""
  hostPath: {path: /volumes/{{ $name }}, type: DirectoryOrCreate}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ .Release.Name }}}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ""
  volumeName: {{ $name }}
  resources: {requests: {storage: 1Gi}}
{{- end }}
