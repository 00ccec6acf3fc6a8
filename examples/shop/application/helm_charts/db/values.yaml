---
image: redis:8.0
persistence:
  size: 10Gi
