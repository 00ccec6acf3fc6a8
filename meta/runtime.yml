---
requires_ansible: ">=2.16.0"
action_groups:
  # These all take binary_path.
  helm:
    - bundle_build
    - chart_build
    - helm_install
    - helm_stack
    - images_info
    - release_info
    - release_rollback
    - stack_rollback
    - render_info
    - values_info
  # These also take kubeconfig, context and kubectl_path.
  cluster:
    - helm_install
    - helm_stack
    - release_info
    - release_rollback
    - stack_rollback
    - render_info
