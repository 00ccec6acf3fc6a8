---
# One host for each cluster. Give each its own app_kubeconfig or app_kube_context.
infrastructure:
  hosts:
    production:
      override: {replicas: 3}
  vars:
    ansible_connection: local
    app_name: hello
    app_data_path: "{{ inventory_dir }}/.work"
    app_helm_charts_install_directory: "{{ inventory_dir }}/../demo/application/helm_charts"
    app_plan_dir: plans
    # A plan with these is still written, but its job fails.
    app_plan_fail_on: [findings]
