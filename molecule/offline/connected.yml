---
- name: Build the bundle
  ansible.builtin.import_playbook: chartlayers.helm.bundle
  vars:
    app_hosts: site
