{{- with .Values.password }}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ $.Release.Name }}}
data: {GIVEN: {{ b64enc . }}, GENERATED: {{ randAlphaNum 16 | b64enc }}}
{{- end }}
{{- with .Values.job }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: {{ $.Release.Name }}-job}
spec:
  backoffLimit: 0
  template:
    spec: {{- include "once" (dict "name" "work" "script" . "Values" $.Values) | nindent 6 }}
{{- end }}
{{- with .Values.hook.script }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-hook
  annotations: {helm.sh/hook: {{ quote $.Values.hook.events }}, helm.sh/hook-delete-policy: {{ quote $.Values.hook.policy }}}
spec:
  backoffLimit: 0
  template:
    spec: {{- include "once" (dict "name" "migrate" "script" . "Values" $.Values) | nindent 6 }}
      {{- with $.Values.hook.sidecar }}
      initContainers:
        - {{- include "container" (dict "name" "proxy" "script" . "Values" $.Values) | nindent 10 }}
          restartPolicy: Always
      {{- end }}
{{- end }}
{{- with .Values.test }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $.Release.Name }}-test
  annotations: {helm.sh/hook: test, helm.sh/hook-delete-policy: {{ quote $.Values.hook.policy }}}
spec: {{- include "once" (dict "name" "check" "script" . "Values" $.Values) | nindent 2 }}
{{- end }}
