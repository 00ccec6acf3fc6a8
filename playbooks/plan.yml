---
- name: Check the inventory
  ansible.builtin.import_playbook: _require_hosts.yml

- name: Plan the application's deployment
  hosts: "{{ app_hosts | default('infrastructure') }}"
  gather_facts: false
  tasks:
    - name: Remove the earlier plan
      chartlayers.helm._plan:
        step: start

    - name: Plan
      check_mode: true
      diff: false
      block:
        - name: Work out what a deployment would use
          ansible.builtin.include_role:
            name: chartlayers.helm.application
            tasks_from: preview
            rolespec_validate: false
            public: true  # later tasks need the role's defaults, also under private_role_vars

        # These two tasks are those of the role. With /dev/null, the plan is only returned.
        - name: Plan the release
          chartlayers.helm.helm_install:
            name: "{{ app_helm_release_name | default(app_name, true) | string }}"
            namespace: "{{ app_kubernetes_namespace | default(app_name, true) | string }}"
            chart: "{{ app_helm_chart | default(app_helm_chart_name, true) | default(app_name, true) | string }}"
            override_files: "{{ ansible_facts.app_helm_final_override_files if application_plan.present else [] }}"
            save_plan: /dev/null
            more_options: "{{ lookup('chartlayers.helm.inventory', 'options') }}"
          register: app_release_plan
          changed_when: false
          when: not application_plan.stack

        - name: Plan the stack
          chartlayers.helm.helm_stack:
            name: "{{ app_helm_release_name | default(app_name, true) | string }}"
            releases: >-
              {{ lookup('chartlayers.helm.inventory', 'releases',
                        files=ansible_facts.app_helm_final_override_files if application_plan.present else []) }}
            save_plan: /dev/null
            more_options: "{{ lookup('chartlayers.helm.inventory', 'options') }}"
          register: app_stack_plan
          changed_when: false
          when: application_plan.stack
      always:
        - name: Write the plan, or why there is none
          chartlayers.helm._plan:
            step: end
