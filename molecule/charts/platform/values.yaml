---
global:
  domain: example.com
admin:
  enabled: true
