{{- define "container" -}}
name: {{ .name }}
image: {{ quote .Values.image }}
command: [sh, -c, {{ toJson .script }}]
{{- end }}

{{- define "once" -}}
restartPolicy: Never
terminationGracePeriodSeconds: 1
containers:
  - {{- include "container" . | nindent 4 }}
{{- end }}
