---
- name: Plan a change
  ansible.builtin.import_playbook: chartlayers.helm.plan
  vars:
    replicas: 3

- name: Try to apply it after something has moved
  hosts: infrastructure
  gather_facts: false
  vars:
    replicas: 3
  tasks:
    - name: Change a value
      ansible.builtin.include_tasks: tasks/refused.yml
      vars: {moved: value, replicas: 4}

    - name: Copy the chart
      ansible.builtin.copy:
        src: "{{ app_helm_charts_install_directory }}/shop"
        dest: "{{ app_data_path }}/edited/"
        mode: preserve

    - name: Edit the copy
      ansible.builtin.copy:
        content: Edited
        dest: "{{ app_data_path }}/edited/shop/banner.txt"
        mode: "0644"

    - name: Change the chart
      ansible.builtin.include_tasks: tasks/refused.yml
      vars: {moved: chart, app_helm_chart: "{{ app_data_path }}/edited/shop"}

    - name: Change the cluster
      ansible.builtin.include_tasks: tasks/refused.yml
      vars: {moved: cluster, app_kubeconfig: "{{ other_kubeconfig }}"}

    - name: Upgrade the release by hand
      ansible.builtin.command:
        argv:
          - helm
          - upgrade
          - shop
          - "{{ app_helm_charts_install_directory }}/shop"
          - --set=replicas=7
          - --namespace={{ app_name }}
          - --kubeconfig={{ app_kubeconfig }}
      changed_when: true

    - name: Change the release
      ansible.builtin.include_tasks: tasks/refused.yml
      vars: {moved: release}
