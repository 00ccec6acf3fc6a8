---
# A host that cannot be read must not keep the others from the table. playbooks/status.yml fails for it afterwards.
- name: Read the releases
  chartlayers.helm._status:
    step: read
  register: app_helm_status
  check_mode: true
  ignore_errors: true
  ignore_unreachable: true
