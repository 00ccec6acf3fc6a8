---
# A plan is applied. The next one is refused after a value, the chart, the cluster or the release changed.
ansible:
  playbooks:
    converge: converge.yml
provisioner:
  inventory:
    group_vars:
      infrastructure:
        app_plan_dir: "{{ app_data_path }}/plans"
        app_require_plan: true
        override: {replicas: "{{ replicas | default(2) }}"}
        other_kubeconfig: ${SCENARIO_OTHER_KUBECONFIG:-/run-this-scenario-from-pytest}
scenario:
  test_sequence: [converge, idempotence, side_effect, verify]
