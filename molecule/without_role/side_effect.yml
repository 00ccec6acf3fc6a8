---
- name: Meet other runs, then preview a change and make it
  hosts: infrastructure
  gather_facts: false
  vars:
    run_values: {replicas: 3}
  tasks:
    - name: Be overtaken
      ansible.builtin.include_tasks: tasks/overtaken.yml
      loop:
        - {replaces: override.yaml, variables: {run_values: {replicas: 4}}}
        - {replaces: .chartlayers-upload.json, variables: {charts_source: "{{ playbook_dir }}/../charts/parts"}}
      loop_control:
        loop_var: other_run

    # The last of those runs has left other charts and other values on the target.
    - name: Preview
      ansible.builtin.import_tasks: tasks/preview.yml

    - name: Upload, generate and list
      ansible.builtin.import_tasks: tasks/files.yml

    - name: Deploy
      ansible.builtin.import_tasks: tasks/deploy.yml
      diff: true

    - name: Check that the preview showed this run, and named the variable behind the change
      ansible.builtin.assert:
        that:
          - previewed[1:] == deployed.diff[1:]
          - "'replicas (run_values)' in previewed[0].prepared"
