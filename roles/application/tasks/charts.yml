---
# These are the steps of preview.yml that concern the charts. The playbooks lock and outdated read no values.
- name: Work out which charts a deployment would upload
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
