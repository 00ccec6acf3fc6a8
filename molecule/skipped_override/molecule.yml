---
# No file is generated, and the listed ones still apply.
provisioner:
  inventory:
    group_vars:
      infrastructure:
        app_skip_helm_override: true
        helm_override_files: ["{{ app_helm_charts_infra_directory }}/values.d/*.yaml"]
        override: {from: {inventory: skipped}}
