---
- name: Check the inventory
  ansible.builtin.import_playbook: _require_hosts.yml

- name: Explain the application's values
  hosts: "{{ app_hosts | default('infrastructure') }}"
  gather_facts: false
  tasks:
    - name: Work out what a deployment would use
      ansible.builtin.include_role:
        name: chartlayers.helm.application
        tasks_from: preview
        rolespec_validate: false
        public: true  # later tasks need the role's defaults, also under private_role_vars

    - name: Explain each release's values
      chartlayers.helm.values_info:
        name: "{{ item }}"
        show_secrets: "{{ app_show_secrets | default(false, true) }}"
        # These are the options with which the release would be deployed.
        more_options: "{{ application_releases[application_index] }}"
      vars:
        application_releases: >-
          {{ lookup('chartlayers.helm.inventory', 'deployed',
                    files=ansible_facts.app_helm_final_override_files if application_plan.present else []) }}
      # A loop prints its items, and the options may hold secrets.
      loop: "{{ application_releases | map(attribute='name') }}"
      loop_control:
        index_var: application_index
      check_mode: true
      register: application_explained

    - name: Show what differs from the chart's defaults
      chartlayers.helm._explain:
      register: app_helm_explanation
