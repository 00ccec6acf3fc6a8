---
apiVersion: v2
name: common
version: 1.0.0
type: library
