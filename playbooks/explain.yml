---
- name: Check the inventory
  ansible.builtin.import_playbook: _require_hosts.yml

- name: Explain the application's values
  hosts: "{{ app_hosts | default('infrastructure') }}"
  gather_facts: false
  tasks:
    - name: Explain
      block:
        - name: Work out what a deployment would use
          ansible.builtin.import_role:
            name: chartlayers.helm.application
            tasks_from: stage
            rolespec_validate: false

        - name: Show what differs from the chart's defaults
          chartlayers.helm._explain:
            upload: "{{ application_upload }}"
            files: "{{ application_survey.files | default([]) }}"
          register: app_helm_explanation
      always:
        - name: Clean up
          ansible.builtin.import_role:
            name: chartlayers.helm.application
            tasks_from: unstage
            rolespec_validate: false
