---
- name: Deploy without the role
  hosts: infrastructure
  gather_facts: false
  tasks:
    - name: Upload, generate and list
      ansible.builtin.import_tasks: tasks/files.yml
      tags: [files]

    - name: Deploy
      ansible.builtin.import_tasks: tasks/deploy.yml
