---
- name: Roll out a change that only the canary's cluster refuses
  hosts: infrastructure
  gather_facts: false
  tasks:
    - name: Run the example's playbook
      ansible.builtin.command:
        chdir: "{{ playbook_dir }}/../../examples/clusters"
        argv: [ansible-playbook, deploy.yml, --inventory, inventory.yml, --extra-vars, "{{ change | to_json }}"]
      vars:
        change:
          ansible_python_interpreter: "{{ ansible_python_interpreter }}"
          kubeconfig_folder: "{{ kubeconfig_folder }}"
          app_data_path: "{{ app_data_path }}"
          app_kubernetes_namespace: "{{ app_kubernetes_namespace }}"
          override:
            image: {tag: "2.0"}
            replicas: !unsafe "{{ -1 if inventory_hostname == 'canary' else 5 }}"
      register: rollout
      changed_when: true
      failed_when: "'Invalid value: -1' not in rollout.stdout + rollout.stderr or rollout.rc == 0"
