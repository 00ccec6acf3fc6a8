---
- name: Check the inventory
  ansible.builtin.import_playbook: _require_hosts.yml

- name: Show the application's runs on every host
  hosts: "{{ app_hosts | default('infrastructure') }}"
  gather_facts: false
  tasks:
    - name: Take the role's defaults
      ansible.builtin.include_role:
        name: chartlayers.helm.application
        tasks_from: defaults
        rolespec_validate: false
        public: true  # later tasks need the role's defaults, also under private_role_vars

    # A host that cannot be read must not keep the others from their tables. The last task fails for it.
    - name: Read the runs # noqa: ignore-errors
      chartlayers.helm._history:
        step: read
      ignore_errors: true
      ignore_unreachable: true
      register: app_helm_history

    - name: Print the tables # noqa: run-once[task]
      chartlayers.helm._history:
        step: show
      run_once: true
