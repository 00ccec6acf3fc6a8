---
# What differs in staging. This layer is merged over override__10_group, because its name sorts later.
override__20_host:
  api:
    replicas: 2
