{{- /* No pod runs in the scenarios' cluster, so Helm waits in this hook until it is killed. */}}
{{- if .Values.hold }}
apiVersion: batch/v1
kind: Job
metadata:
  name: hold
  annotations: {helm.sh/hook: pre-upgrade}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: hold, image: hold}
{{- end }}
