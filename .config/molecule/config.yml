---
# The base of every scenario. tests/integration/role/test_scenarios.py starts the cluster and sets the SCENARIO_ variables.
prerun: false
dependency:
  enabled: false
driver:
  name: default
  options:
    managed: false
    ansible_connection_options:
      ansible_connection: local
platforms:
  - name: target
    groups: [infrastructure]
ansible:
  playbooks:
    converge: ../converge.yml
provisioner:
  name: ansible
  inventory:
    group_vars:
      all:
        ansible_python_interpreter: ${SCENARIO_PYTHON}
      infrastructure:
        app_name: ${SCENARIO_NAMESPACE}
        app_data_path: ${SCENARIO_FOLDER}
        # A variable that is not set gives a path that does not exist, so no ambient cluster is reached.
        app_kubeconfig: ${SCENARIO_KUBECONFIG:-/run-this-scenario-from-pytest}
        app_helm_release_name: shop
        app_helm_chart_name: shop
        app_helm_charts_install_directory: ${MOLECULE_PROJECT_DIRECTORY}/molecule/charts
scenario:
  test_sequence: [converge, idempotence, verify]
verifier:
  name: testinfra
  directory: .
