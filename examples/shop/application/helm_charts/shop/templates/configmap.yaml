apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  BANNER: {{ .Files.Get "config/banner.txt" | trim | quote }}
  DATABASE_HOST: {{ .Values.database.host | quote }}
  LOG_LEVEL: {{ .Values.logLevel | quote }}
