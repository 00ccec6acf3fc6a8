---
apiVersion: v2
name: db
description: A database with a volume and a password.
version: 1.0.0
