---
site:
  hosts:
    island:
  vars:
    sources: "{{ lookup('env', 'SCENARIO_SOURCES') | from_json }}"
    ansible_connection: local
    ansible_python_interpreter: "{{ lookup('env', 'SCENARIO_PYTHON') }}"
    app_name: "{{ lookup('env', 'SCENARIO_NAMESPACE') }}"
    app_data_path: "{{ lookup('env', 'SCENARIO_FOLDER') }}"
    app_kubeconfig: "{{ lookup('env', 'SCENARIO_KUBECONFIG') or '/run-this-scenario-from-pytest' }}"
    app_bundle: "{{ app_data_path }}/bundle"
    app_bundle_options:
      registries: ["{{ sources.login }}"]
    app_helm_options:
      image_registry: "{{ sources.site }}/island"
      check_images: true
      fail_fast: true
    app_releases:
      - name: db
        chart: pods
        version: ">=0.0.1"
        repo_url: "{{ sources.repository }}"
        values:
          image: "{{ sources.images.open }}"
          probe: test $ORIGIN = open-{{ app_name }}
      - name: web
        chart: "{{ sources.oci_chart }}"
        plain_http: true
        needs: [db]
        values:
          image: "{{ sources.images.private }}"
          probe: test $ORIGIN = private-{{ app_name }}
          hook:
            script: test $ORIGIN = private-{{ app_name }}
