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

    - name: Show what differs from the chart's defaults
      chartlayers.helm._explain:
        files: "{{ ansible_facts.app_helm_final_override_files if application_plan.present else [] }}"
      check_mode: true
      register: app_helm_explanation
