---
global:
  registry: registry.example.com
  environment: local
image:
  repository: platform/db
  tag: "17.2"
password: ""
storage: 1Gi
# By default, the claim is named after the release.
claimName: ""
env:
  - {name: POSTGRES_DB, value: platform}
  - {name: TZ, value: UTC}
resources:
  requests: {cpu: 100m, memory: 128Mi}
nodeSelector:
  kubernetes.io/os: linux
  pool: general
tolerations:
  - {key: platform, operator: Exists, effect: NoSchedule}
