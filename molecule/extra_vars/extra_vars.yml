---
helm_override_files:
  - "{{ app_helm_override_file }}"
  - "{{ app_helm_charts_infra_directory }}/values.d/20-site.yaml"
override:
  from: {inventory: extra-vars}
