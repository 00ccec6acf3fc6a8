---
image: nginx:1.27-alpine
replicas: 1
settings:
  greeting: Hello from the chart
  logLevel: info, from the chart
  region: none, from the chart
  theme: light, from the chart
