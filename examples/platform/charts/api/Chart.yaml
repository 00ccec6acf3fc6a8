---
apiVersion: v2
name: api
description: A service that uses the database.
version: 1.0.0
