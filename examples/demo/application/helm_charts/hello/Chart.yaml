---
apiVersion: v2
name: hello
description: Serves its own settings as web pages.
version: 1.0.0
