apiVersion: apps/v1
kind: {{ .Values.kind }}
metadata: {name: {{ .Release.Name }}}
spec:
  {{- if ne .Values.kind "DaemonSet" }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  {{- with .Values.spec }}{{ toYaml . | nindent 2 }}{{ end }}
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      terminationGracePeriodSeconds: 1
      {{- with .Values.podSpec }}{{ toYaml . | nindent 6 }}{{ end }}
      {{- if .Values.volume }}
      volumes: [{name: data, persistentVolumeClaim: {claimName: {{ .Release.Name }}}}]
      {{- end }}
      {{- with .Values.init }}
      initContainers:
        - {{- include "container" (dict "name" "prepare" "script" . "Values" $.Values) | nindent 10 }}
      {{- end }}
      containers:
        - {{- include "container" (dict "name" "web" "script" .Values.script "Values" .Values) | nindent 10 }}
          {{- if .Values.volume }}
          volumeMounts: [{name: data, mountPath: /data}]
          {{- end }}
          {{- with .Values.probe }}
          readinessProbe: {exec: {command: [sh, -c, {{ toJson . }}]}, periodSeconds: 3, timeoutSeconds: 10}
          {{- end }}
          {{- with .Values.container }}{{ toYaml . | nindent 10 }}{{ end }}
