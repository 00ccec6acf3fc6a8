---
- name: Deploy the stack
  hosts: stack
  gather_facts: false
  roles:
    - chartlayers.helm.application
