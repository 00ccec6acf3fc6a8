---
- name: Compose the list of override files
  chartlayers.helm.override_list:
    files: "{{ lookup('chartlayers.helm.inventory', 'files') }}"
    label: "{{ application_plan.list_variable }}"
    generated: "{{ app_helm_override_file | normpath }}"
    skip_generated: "{{ application_plan.skip_override }}"
    fact: app_helm_final_override_files
    stage: "{{ application_upload.stage | default(omit, true) }}"
  register: application_survey
  when: application_generated and application_plan.present
