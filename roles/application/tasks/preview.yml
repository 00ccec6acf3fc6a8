---
# These are the steps of main.yml before the deployment, in check mode and without the user's own roles. A later task
# in check mode reads the files as they would be. The playbooks plan, explain and bundle start like this.
- name: Work out what a deployment would use
  check_mode: true
  diff: false
  block:
    - name: Check the variables
      chartlayers.helm._role_plan:
        after: none
      delegate_facts: false
      register: application_plan

    - name: Preview the upload
      chartlayers.helm.chart_upload:
        src: "{{ app_helm_charts_install_directory }}"
        dest: "{{ app_helm_charts_infra_directory }}"
      register: application_upload
      changed_when: false
      when: application_plan.upload

    - name: Preview the override file
      chartlayers.helm.override_file:
        dest: "{{ app_helm_override_file | normpath }}"
        layers: "{{ lookup('chartlayers.helm.inventory', 'layers') }}"
      register: application_override
      changed_when: false
      when: application_plan.generate

    - name: Compose the list of override files
      chartlayers.helm.override_list:
        files: "{{ (helm_overide_files if application_plan.old_spelling else helm_override_files) or [] }}"
        generated: "{{ app_helm_override_file | normpath }}"
        skip_generated: "{{ application_plan.skip_override }}"
        fact: app_helm_final_override_files
      delegate_facts: false
      register: application_survey
      when: application_plan.present
