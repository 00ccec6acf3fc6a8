---
- name: Deploy to the canary, then to the rest
  hosts: fleet
  gather_facts: false
  serial: [1, 100%]
  max_fail_percentage: 0
  roles:
    - chartlayers.helm.application
