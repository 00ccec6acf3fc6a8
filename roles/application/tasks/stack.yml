---
- name: Converge the application
  chartlayers.helm.helm_stack:
    name: "{{ app_helm_release_name | default(app_name, true) | string }}"
    releases: >-
      {{ lookup('chartlayers.helm.inventory', 'releases',
                upload=application_upload, files=application_survey.files if application_plan.present else []) }}
    more_options: "{{ lookup('chartlayers.helm.inventory', 'options', upload=application_upload) }}"
    checksums: "{{ application_checksums }}"
    stage: "{{ application_upload.stage | default(omit, true) }}"
    save_plan: "{{ application_save_plan | default(omit) }}"
    require_plan: >-
      {{ omit if application_save_plan is defined else lookup('chartlayers.helm.inventory', 'plan') or omit }}
  register: app_helm_result
