---
- name: Explain
  ansible.builtin.import_playbook: chartlayers.helm.explain

- name: Keep the explanation for the checks
  hosts: infrastructure
  gather_facts: false
  tasks:
    - name: Write it down
      chartlayers.helm.override_file:
        dest: "{{ app_data_path }}/explanation.yaml"
        layers: ["{{ app_helm_explanation.releases[0] }}"]
