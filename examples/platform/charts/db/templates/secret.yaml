apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  password: {{ required "Set password." .Values.password | b64enc }}
