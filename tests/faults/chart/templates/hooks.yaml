{{- range list "pre-install" "post-install" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ . }}
  annotations:
    helm.sh/hook: {{ . }}
{{- end }}
