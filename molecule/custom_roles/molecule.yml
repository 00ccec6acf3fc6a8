---
# The user's own override role, between a pre-install and a post-install role.
provisioner:
  inventory:
    group_vars:
      infrastructure:
        application_pre_install_role: before
        app_helm_override_role: application-override
        application_post_install_role: after
        helm_override_files: ["{{ app_data_path }}/before.yaml"]
        override: {from: {inventory: not used}}
