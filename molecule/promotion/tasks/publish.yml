---
- name: Package the chart and list it in the index, as version {{ version }}
  ansible.builtin.command:
    argv: "{{ item }}"
    chdir: "{{ lookup('env', 'SCENARIO_REPOSITORY_FOLDER') }}"
  loop:
    - [helm, package, "{{ playbook_dir }}/../charts/shop", --version, "{{ version }}"]
    - [helm, repo, index, .]
  changed_when: true
