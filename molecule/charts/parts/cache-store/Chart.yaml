---
apiVersion: v2
name: cache-store
version: 1.0.0
dependencies:
  - {name: common, version: ~1.0.0, repository: "@local"}
