---
all:
  hosts:
    stack:
      ansible_connection: local
      ansible_python_interpreter: "{{ lookup('env', 'SCENARIO_PYTHON') }}"
      app_name: "{{ lookup('env', 'SCENARIO_NAMESPACE') }}"
      app_data_path: "{{ lookup('env', 'SCENARIO_FOLDER') }}"
      app_kubeconfig: "{{ lookup('env', 'SCENARIO_KUBECONFIG') or '/run-this-scenario-from-pytest' }}"
      app_releases:
        - {name: db, chart: "{{ stack_chart }}"}
        - {name: api, chart: "{{ stack_chart }}", needs: [db]}
        - {name: web, chart: "{{ stack_chart }}", needs: [api]}
      app_helm_options:
        rollback_all_on_failure: true
        fail_fast: true
        history_max: 1
      stack_chart: "{{ inventory_dir }}/../charts/pods"
      stack_version: 1
      # Each start adds its version to a file on the volume. A pod that serves keeps printing that file.
      stack_start: echo {{ stack_version }} >> /data/starts
      stack_serve: touch /ready; while true; do echo $(cat /data/starts); sleep 2; done
      stack_web_serve: "{{ stack_serve }}"
      override:
        db: &pod
          image: "{{ lookup('env', 'SCENARIO_IMAGE') }}"
          volume: true
          probe: test -e /ready
          script: "{{ stack_start }}; {{ stack_serve }}"
        api: *pod
        web:
          image: "{{ lookup('env', 'SCENARIO_IMAGE') }}"
          volume: true
          probe: test -e /ready
          script: "{{ stack_start }}; {{ stack_web_serve }}"
