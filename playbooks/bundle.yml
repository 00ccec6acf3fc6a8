---
- name: Check the inventory
  ansible.builtin.import_playbook: _require_hosts.yml

- name: Build one bundle for all hosts
  hosts: "{{ app_hosts | default('infrastructure') }}"
  gather_facts: false
  any_errors_fatal: true
  # The hosts lie across the air gap. Only their variables are used.
  vars:
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    application_bundling: true
  tasks:
    - name: Work out what a deployment would use
      ansible.builtin.include_role:
        name: chartlayers.helm.application
        tasks_from: preview
        rolespec_validate: false
        public: true  # later tasks need the role's defaults, also under private_role_vars

    - name: Note the host's releases
      chartlayers.helm._bundle:
        step: collect
        files: "{{ ansible_facts.app_helm_final_override_files if application_plan.present else [] }}"
      check_mode: true

    - name: Build the bundle # noqa: run-once[task]
      chartlayers.helm._bundle:
        step: build
      run_once: true
      register: app_bundle_result
