---
# A chart written for Helm 2 and Kubernetes 1.15.
provisioner:
  inventory:
    group_vars:
      infrastructure:
        app_helm_chart_name: legacy
        app_helm_options: {convert_legacy: true}
        override: {group: "{{ app_name }}.example.com"}
