{{- /* One object belongs to this edition alone, so that an orphan shows. */}}
{{- range list "a" "b" "c" "d" "e" "f" "g" "h" (print "only-" .Values.edition) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ . }}
  labels:
    edition: {{ $.Values.edition | quote }}
{{- end }}
