---
- name: Check the inventory
  ansible.builtin.import_playbook: _require_hosts.yml

- name: Deploy the application
  hosts: "{{ app_hosts | default('infrastructure') }}"
  gather_facts: false
  tasks:
    - name: Deploy
      ansible.builtin.import_role:
        name: chartlayers.helm.application
        # The role checks its variables itself, after it has gathered any facts that they use.
        rolespec_validate: false
