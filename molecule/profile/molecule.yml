---
# A profile under the other layers, and an explanation that must match the cluster.
provisioner:
  inventory:
    group_vars:
      infrastructure:
        app_helm_profile: "{{ app_helm_charts_infra_directory }}/profile"
        helm_override_files: ["{{ app_helm_charts_infra_directory }}/values.d/20-site.yaml"]
        override__tuning: {replicas: 2}
        override: {from: {inventory: inventory}}
scenario:
  test_sequence: [converge, idempotence, side_effect, verify]
