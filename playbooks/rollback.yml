---
- name: Check the inventory
  ansible.builtin.import_playbook: _require_hosts.yml

- name: Undo a run of the application
  hosts: "{{ app_hosts | default('infrastructure') }}"
  gather_facts: false
  tasks:
    - name: Take the role's defaults
      ansible.builtin.include_role:
        name: chartlayers.helm.application
        tasks_from: defaults
        rolespec_validate: false
        public: true  # later tasks need the role's defaults, also under private_role_vars

    # This is stack_rollback, with the cluster, the releases and the waits of the inventory.
    - name: Roll back
      chartlayers.helm._rollback:
      register: app_helm_result
