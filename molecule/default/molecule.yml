---
# Files, then layers from a group and a host.
provisioner:
  inventory:
    group_vars:
      infrastructure:
        helm_override_files: ["{{ app_helm_charts_infra_directory }}/values.d"]
        override__group: {replicas: 2, from: {inventory: group}, limits: {cpu: null}}
    host_vars:
      target:
        override__host: {from: {inventory: host}}
