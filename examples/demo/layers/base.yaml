---
settings:
  greeting: Hello from base.yaml
  logLevel: debug, from base.yaml
  region: north, from base.yaml
