apiVersion: extensions/v1beta1
kind: Deployment
metadata:
  name: operator
spec:
  template:
    metadata:
      labels: {app: operator}
    spec:
      containers:
        - {name: operator, image: operator:1}
---
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: Role
metadata:
  name: operator
rules:
  - {apiGroups: [{{ .Values.group }}], resources: [stores], verbs: [get]}
---
apiVersion: extensions/v1beta1
kind: PodSecurityPolicy
metadata:
  name: operator
spec:
  privileged: false
