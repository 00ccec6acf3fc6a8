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
        files: "{{ ansible_facts.app_helm_final_override_files if application_plan.present else [] }}"
      check_mode: true

    - name: Build the bundle # noqa: run-once[task]
      chartlayers.helm.bundle_build:
        dest: "{{ application_bundle.dest }}"
        releases: "{{ application_bundle.releases }}"
        more_options: "{{ application_bundle.options }}"
      vars:
        # This is app_bundle, the releases of all hosts, and their app_bundle_options.
        application_bundle: "{{ lookup('chartlayers.helm.inventory', 'bundle') }}"
      run_once: true
      register: app_bundle_result

    - name: Print the checksum # noqa: run-once[task]
      ansible.builtin.debug:
        msg:
          - >-
            Bundle {{ app_bundle_result.path }}: {{ app_bundle_result.charts | length }} charts,
            {{ app_bundle_result.images | length }} images, {{ (app_bundle_result.size / 1000000) | round | int }} MB
          - "Checksum: {{ app_bundle_result.checksum }}"
      run_once: true
