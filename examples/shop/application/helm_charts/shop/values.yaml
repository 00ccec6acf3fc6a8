---
replicas: 1
image:
  repository: nginx
  tag: "1.27"
logLevel: info
database:
  host: localhost
  password: ""
cache:
  enabled: false
