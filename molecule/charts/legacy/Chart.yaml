---
apiVersion: v1
name: legacy
version: 1.0.0
