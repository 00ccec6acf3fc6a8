---
- name: Upload the charts
  chartlayers.helm.chart_upload:
    src: "{{ charts_source }}"
    dest: "{{ app_data_path }}/helm_charts"

- name: Generate the override file
  chartlayers.helm.override_file:
    dest: "{{ app_data_path }}/override.yaml"
    layers: ["{{ site_values }}", "{{ run_values }}"]

- name: Compose the list of override files
  chartlayers.helm.override_list:
    files: [{path: "{{ app_data_path }}/helm_charts/values.d", optional: true}]
    generated: "{{ app_data_path }}/override.yaml"
    fact: final_files
