---
# What differs in production. This layer is merged over override__10_group, because its name sorts later.
override__20_host:
  db:
    storage: 20Gi
  api:
    replicas: 3
    logLevel: warning
    # The + adds to the chart's list instead of replacing it.
    tolerations+:
      - {key: production, operator: Exists, effect: NoSchedule}
  web:
    replicas: 2
    hostname: www.example.com
