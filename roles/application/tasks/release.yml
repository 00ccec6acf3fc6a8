---
- name: Converge the application
  chartlayers.helm.helm_install:
    name: "{{ app_helm_release_name | default(app_name, true) | string }}"
    namespace: "{{ app_kubernetes_namespace | default(app_name, true) | string }}"
    chart: "{{ app_helm_chart | default(app_helm_chart_name, true) | default(app_name, true) | string }}"
    # Under ansible_facts, no variable of the same name can hide the fact.
    override_files: "{{ ansible_facts.app_helm_final_override_files if application_plan.present else [] }}"
    require_plan: "{{ lookup('chartlayers.helm.inventory', 'plan') or omit }}"
    more_options: "{{ lookup('chartlayers.helm.inventory', 'options') }}"
  register: app_helm_result
