---
# The list and the top layer come from -e, which no fact can replace.
ansible:
  executor:
    args:
      ansible_playbook: [--extra-vars=@extra_vars.yml, --extra-vars=app_skip_helm_override=false]
provisioner:
  inventory:
    group_vars:
      infrastructure:
        app_skip_helm_override: true
        overrides: {replicas: 2, from: {inventory: group}}
