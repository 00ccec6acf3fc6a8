apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  password: {{ required "Set database.password." .Values.database.password | b64enc }}
