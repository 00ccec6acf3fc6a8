---
app_data_path: "/opt/{{ app_name }}"
app_state: present
app_helm_release_name: "{{ app_name }}"
app_kubernetes_namespace: "{{ app_name }}"
app_helm_chart_name: "{{ app_name }}"
app_helm_options: {}
helm_repository_name: local
helm_extra_install_options:
  - {opt: --timeout 1800s}

app_helm_charts_install_directory: application/helm_charts
# The fact is empty unless inventory hosts share a machine and app_data_path. Then it is /hosts/<inventory_hostname>.
app_helm_charts_infra_directory: >-
  {{ app_data_path }}{{ ansible_facts.chartlayers_host_folder | default('') }}/helm_charts
app_helm_override_file: "{{ app_data_path }}{{ ansible_facts.chartlayers_host_folder | default('') }}/override.yaml"

helm_override_files:
  - {path: "{{ app_helm_charts_infra_directory }}/onap/resources/overrides/onap-all.yaml", optional: true}
app_skip_helm_override: false
app_helm_override_role: chartlayers.helm.override
override_layer_prefix: override__
override_ca_certificate: certs/rootCA.crt
