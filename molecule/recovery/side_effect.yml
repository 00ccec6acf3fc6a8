---
- name: Interrupt, change and disturb the release
  hosts: infrastructure
  gather_facts: false
  vars:
    kubectl: kubectl --kubeconfig {{ app_kubeconfig | quote }} --namespace {{ app_name }}
    override: {replicas: 3}
  tasks:
    - name: Note the volume
      ansible.builtin.command: "{{ kubectl }} get pvc shop --output jsonpath={.metadata.uid}"
      register: volume
      changed_when: false

    - name: Kill a playbook while Helm waits in a hook
      ansible.builtin.shell: |
        setsid ansible-playbook chartlayers.helm.application --inventory {{ inventory_dir | quote }} \
          --extra-vars '{"override": {"hold": true} }' >/dev/null 2>&1 &
        {{ kubectl }} wait --for=create job/hold --timeout=120s
        held=$?
        kill -KILL -$!
        exit $held
      changed_when: true

    - name: Deploy a changed value
      ansible.builtin.include_role:
        name: chartlayers.helm.application

    - name: Scale the Deployment by hand
      ansible.builtin.command: "{{ kubectl }} scale deployment shop --replicas 9"
      changed_when: true

    - name: Run again, which reports the drift
      ansible.builtin.include_role:
        name: chartlayers.helm.application

    - name: Note the report
      chartlayers.helm.override_file:
        dest: "{{ app_data_path }}/notes.yaml"
        layers:
          - {volume: "{{ volume.stdout }}", report: "{{ app_helm_result }}"}

    - name: Repair the drift
      ansible.builtin.include_role:
        name: chartlayers.helm.application
      vars:
        app_helm_options: {drift: repair}
