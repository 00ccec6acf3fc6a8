---
global:
  group: example.com
size: 1
