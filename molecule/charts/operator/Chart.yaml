---
apiVersion: v2
name: operator
version: 1.0.0
