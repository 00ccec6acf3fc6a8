---
- name: Converge
  ansible.builtin.import_playbook: chartlayers.helm.application
