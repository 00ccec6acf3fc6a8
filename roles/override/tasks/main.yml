---
- name: Write the inventory's layers to the override file
  chartlayers.helm._role_override:
