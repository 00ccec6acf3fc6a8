---
fleet:
  hosts:
    canary:
    east:
    west:
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ lookup('env', 'SCENARIO_PYTHON') }}"
    app_name: pods
    app_data_path: "{{ lookup('env', 'SCENARIO_FOLDER') }}"
    app_kubeconfig: "{{ lookup('env', 'SCENARIO_KUBECONFIG') or '/run-this-scenario-from-pytest' }}"
    app_kubernetes_namespace: "{{ lookup('env', 'SCENARIO_NAMESPACE') }}-{{ inventory_hostname }}"
    app_helm_chart: "{{ inventory_dir }}/../charts/pods"
    app_helm_options:
      fail_fast: true
      rollback_on_failure: true
    override:
      image: "{{ lookup('env', 'SCENARIO_IMAGE') }}"
      script: "{{ script | default('sleep inf') }}"
      probe: "true"
