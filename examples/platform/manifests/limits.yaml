---
# A container that someone starts by hand in dev gets this limit, unless it sets its own.
apiVersion: v1
kind: LimitRange
metadata:
  name: defaults
spec:
  limits:
    - type: Container
      default:
        memory: 512Mi
