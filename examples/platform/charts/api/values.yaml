---
global:
  registry: registry.example.com
  environment: local
image:
  repository: platform/api
  tag: "1.0.0"
replicas: 1
logLevel: info
database:
  host: db
  password: ""
env:
  - {name: CACHE_SECONDS, value: "60"}
  - {name: TZ, value: UTC}
resources:
  requests: {cpu: 100m, memory: 128Mi}
nodeSelector:
  kubernetes.io/os: linux
  pool: general
tolerations:
  - {key: platform, operator: Exists, effect: NoSchedule}
