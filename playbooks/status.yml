---
- name: Check the inventory
  ansible.builtin.import_playbook: _require_hosts.yml

- name: Show the application's status on every host
  hosts: "{{ app_hosts | default('infrastructure') }}"
  gather_facts: false
  tasks:
    - name: Take the role's defaults
      ansible.builtin.include_role:
        name: chartlayers.helm.application
        tasks_from: defaults
        rolespec_validate: false
        public: true  # later tasks need the role's defaults, also under private_role_vars

    # A host that cannot be read must not keep the others from the table. The next task fails for it.
    - name: Read the releases
      chartlayers.helm._status:
        step: read
      register: app_helm_status
      check_mode: true
      ignore_errors: true
      ignore_unreachable: true

    - name: Print the table # noqa: run-once[task]
      chartlayers.helm._status:
        step: show
      run_once: true
