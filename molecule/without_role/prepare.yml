---
- name: Preview on a fresh host
  hosts: infrastructure
  gather_facts: false
  tasks:
    - name: Preview
      ansible.builtin.import_tasks: tasks/preview.yml

    - name: Check that the chart, the uploaded values and the generated file all reached the preview
      ansible.builtin.assert:
        that:
          - before.files == []
          - deployed.action == 'install'
          - "'replicas: 2' in objects"
          - objects is search('site\W+site\W')
      vars:
        objects: "{{ previewed[1:] | map(attribute='after') | join }}"
