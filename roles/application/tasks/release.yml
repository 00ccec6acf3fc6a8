---
- name: Converge the application
  chartlayers.helm.helm_install:
    name: "{{ app_helm_release_name | default(app_name, true) | string }}"
    override_files: "{{ application_survey.files | default([]) }}"
    more_options: "{{ lookup('chartlayers.helm.inventory', 'options', upload=application_upload) }}"
    checksums: "{{ application_checksums }}"
    stage: "{{ application_upload.stage | default(omit, true) }}"
  register: app_helm_result
