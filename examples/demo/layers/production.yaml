---
replicas: 2
settings:
  greeting: Hello from production.yaml
  logLevel: warning, from production.yaml
