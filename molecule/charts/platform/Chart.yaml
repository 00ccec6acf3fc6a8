---
apiVersion: v2
name: platform
version: 1.0.0
dependencies:
  - {name: web, version: 1.x, repository: "@local"}
  - {name: web, alias: admin, version: 1.x, repository: "@local", condition: admin.enabled}
  - {name: cache-store, version: 1.x, repository: "file://../parts/cache-store"}
