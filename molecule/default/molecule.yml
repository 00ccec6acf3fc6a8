---
# Files, then layers from a group and a host. The run records its events, and bin/helm its calls.
provisioner:
  env:
    ANSIBLE_CALLBACK_PLUGINS: ${MOLECULE_PROJECT_DIRECTORY}/tests/support/callbacks
    TASK_RESULTS: ${SCENARIO_FOLDER}/events.jsonl
  inventory:
    group_vars:
      infrastructure:
        helm_override_files: ["{{ app_helm_charts_infra_directory }}/values.d"]
        helm_bin_dir: ${MOLECULE_SCENARIO_DIRECTORY}/bin
        override__group: {replicas: 2, from: {inventory: group}, limits: {cpu: null}}
    host_vars:
      target:
        override__host: {from: {inventory: host}}
