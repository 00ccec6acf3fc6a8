---
# What an image needs when the modules run inside it, against a host with a local connection.
version: 1
dependencies:
  python: meta/ee-requirements.txt
  system: meta/ee-bindep.txt
