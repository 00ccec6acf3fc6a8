---
# Two hosts are locked. Staging then moves to a newer chart, and production follows although a third is out by then.
platforms:
  - name: staging
    groups: [infrastructure]
  - name: production
    groups: [infrastructure]
provisioner:
  inventory:
    group_vars:
      infrastructure:
        app_name: shop
        app_kubernetes_namespace: "${SCENARIO_NAMESPACE}-{{ inventory_hostname }}"
        app_helm_charts_install_directory: ""
        app_helm_chart_version: ^1.0.0
        app_lock_dir: ${SCENARIO_FOLDER}/locks
        helm_repository_url: ${SCENARIO_REPOSITORY}
scenario:
  test_sequence: [prepare, converge, side_effect, verify]
