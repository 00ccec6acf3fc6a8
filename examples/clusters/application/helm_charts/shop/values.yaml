---
image:
  repository: nginx
  tag: stable
replicas: 1
region: unknown
