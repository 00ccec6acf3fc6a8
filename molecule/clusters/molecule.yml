---
# examples/clusters on three control planes, then a change that fails on the canary.
ansible:
  playbooks:
    converge: ../../examples/clusters/deploy.yml
  executor:
    args:
      ansible_playbook:
        - --inventory=../../examples/clusters/inventory.yml
        - --extra-vars=kubeconfig_folder=${SCENARIO_FOLDER}/kubeconfigs
        - --extra-vars=app_data_path=${SCENARIO_FOLDER}
        - --extra-vars=app_kubernetes_namespace=${SCENARIO_NAMESPACE}
scenario:
  test_sequence: [converge, idempotence, side_effect, verify]
