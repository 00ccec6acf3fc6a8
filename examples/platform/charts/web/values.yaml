---
global:
  registry: registry.example.com
  environment: local
image:
  repository: platform/web
  tag: "2.0.0"
replicas: 1
hostname: localhost
apiUrl: http://api:8080
env:
  - {name: THEME, value: light}
  - {name: TZ, value: UTC}
resources:
  requests: {cpu: 100m, memory: 128Mi}
nodeSelector:
  kubernetes.io/os: linux
  pool: general
tolerations:
  - {key: platform, operator: Exists, effect: NoSchedule}
