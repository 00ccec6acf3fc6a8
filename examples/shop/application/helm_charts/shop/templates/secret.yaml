{{- if .Values.database.password }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  DATABASE_PASSWORD: {{ .Values.database.password | quote }}
{{- end }}
