---
- name: Make an override file from an uploaded one
  ansible.builtin.copy:
    src: "{{ app_helm_charts_infra_directory }}/values.d/10-base.yaml"
    dest: "{{ app_data_path }}/before.yaml"
    remote_src: true
    mode: "0644"

- name: Leave a word for the override role
  ansible.builtin.set_fact:
    before_word: "custom on {{ ansible_facts.system }}"
