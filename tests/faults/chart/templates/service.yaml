{{- /* While the ConfigMap "trouble" exists the server refuses this object, part of the way through an upgrade. */}}
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  ports:
    - port: {{ if lookup "v1" "ConfigMap" .Release.Namespace "trouble" }}99999{{ else }}80{{ end }}
