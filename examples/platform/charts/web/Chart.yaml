---
apiVersion: v2
name: web
description: The site, which calls the API.
version: 1.0.0
