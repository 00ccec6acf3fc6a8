apiVersion: v1
kind: ConfigMap
metadata:
  name: parent
data:
  domain: {{ .Values.global.domain }}
