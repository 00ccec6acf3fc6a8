apiVersion: {{ .Values.group }}/v1alpha1
kind: Store
metadata:
  name: main
  annotations:
    helm.sh/hook: post-install
spec:
  size: 3
  storage:
    config: {journal: 1024}
