---
- name: Deploy the release
  chartlayers.helm.helm_install:
    name: shop
    namespace: "{{ app_name }}"
    create_namespace: true
    chart: "{{ app_data_path }}/helm_charts/shop"
    override_files: "{{ final_files }}"
    kubeconfig: "{{ app_kubeconfig }}"
    binary_path: "{{ helm_program }}"
    diff_detail: full
  register: deployed
