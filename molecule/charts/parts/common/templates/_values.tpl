{{- define "common.values" -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Chart.Name }}
data:
  values: {{ pick .Values "size" "global" | toJson | quote }}
{{- end }}
