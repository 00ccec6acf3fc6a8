---
# What differs in dev. This layer is merged over override__10_group, because its name sorts later.
override__20_host:
  api:
    image:
      tag: "1.5.0-rc.1"
    logLevel: debug
