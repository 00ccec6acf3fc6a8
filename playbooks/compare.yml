---
- name: Check the inventory
  ansible.builtin.import_playbook: _require_hosts.yml

- name: Compare the application between hosts
  hosts: "{{ app_hosts | default('infrastructure') }}"
  gather_facts: false
  # Only the hosts' variables are used. A variable of the play does not reach hostvars.
  vars:
    application_host_connection: "{{ hostvars[inventory_hostname].ansible_connection | default('') }}"
    ansible_connection: local
    ansible_become: false
    ansible_pipelining: true
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    app_kubeconfig: ""
  tasks:
    - name: Check the play
      chartlayers.helm._compare:
        step: start

    - name: Work out what a deployment would use
      ansible.builtin.include_role:
        name: chartlayers.helm.application
        tasks_from: preview
        rolespec_validate: false
        public: true  # later tasks need the role's defaults, also under private_role_vars

    - name: Note the host's releases
      chartlayers.helm._compare:
        step: note
      check_mode: true

    - name: Show what differs # noqa: run-once[task]
      chartlayers.helm._compare:
        step: end
      run_once: true
      register: app_helm_comparison
