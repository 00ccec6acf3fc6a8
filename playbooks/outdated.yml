---
- name: Check the inventory
  ansible.builtin.import_playbook: _require_hosts.yml

- name: List newer versions of each host's charts
  hosts: "{{ app_hosts | default('infrastructure') }}"
  gather_facts: false
  # Only the hosts' variables are used, so this needs no credentials for a host or a cluster.
  vars:
    application_host_connection: "{{ hostvars[inventory_hostname].ansible_connection | default('') }}"
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    app_kubeconfig: ""
    application_bundling: true
    application_locking: true
  tasks:
    - name: Find the local charts
      ansible.builtin.include_role:
        name: chartlayers.helm.application
        tasks_from: charts
        rolespec_validate: false
        public: true  # later tasks need the role's defaults, also under private_role_vars

    - name: Ask the repositories
      chartlayers.helm._lock:
        step: outdated
      check_mode: true
      register: app_helm_outdated
