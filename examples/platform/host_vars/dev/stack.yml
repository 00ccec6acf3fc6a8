---
# How dev's releases differ. This layer is merged over app_releases.
app_releases__20_host:
  web:
    # The chart has no value for the type of its Service, so a patch sets it.
    patches+:
      - target: {kind: Service, name: web}
        patch:
          spec:
            type: NodePort
  # A release of plain objects, which needs no chart.
  limits:
    manifests:
      - manifests/limits.yaml
