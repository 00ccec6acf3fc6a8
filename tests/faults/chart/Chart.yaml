---
apiVersion: v2
name: victim
version: 1.0.0
