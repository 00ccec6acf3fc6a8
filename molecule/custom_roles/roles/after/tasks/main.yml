---
- name: Note what was deployed
  chartlayers.helm.override_file:
    dest: "{{ app_data_path }}/after.yaml"
    layers:
      - {status: "{{ app_helm_result.status }}", files: "{{ app_helm_final_override_files }}"}
