---
- name: Publish 1.0.0
  hosts: staging
  gather_facts: false
  vars:
    version: 1.0.0
  tasks:
    - name: Publish
      ansible.builtin.import_tasks: tasks/publish.yml

- name: Lock both hosts
  ansible.builtin.import_playbook: chartlayers.helm.lock
