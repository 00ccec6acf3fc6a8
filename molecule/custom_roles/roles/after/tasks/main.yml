---
- name: Note what was deployed
  chartlayers.helm.override_file:
    dest: "{{ app_data_path }}/after.yaml"
    layers:
      - {revision: "{{ app_helm_result.revision }}", files: "{{ app_helm_final_override_files }}"}
