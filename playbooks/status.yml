---
- name: Check the inventory
  ansible.builtin.import_playbook: _require_hosts.yml

- name: Show the application's status on every host
  hosts: "{{ app_hosts | default('infrastructure') }}"
  gather_facts: false
  tasks:
    - name: Read the status
      ansible.builtin.import_role:
        name: chartlayers.helm.application
        tasks_from: status
        rolespec_validate: false

    - name: Print the table # noqa: run-once[task]
      chartlayers.helm._status:
        step: show
      run_once: true
