---
- name: Upload, generate and list
  ansible.builtin.import_tasks: files.yml

- name: Let another run write its files before this run reads them
  ansible.builtin.command:
    argv:
      - ansible-playbook
      - "{{ playbook_dir }}/converge.yml"
      - --inventory={{ inventory_dir }}
      - --tags=files
      - --extra-vars={{ other_run.variables | to_json }}
  delegate_to: localhost
  vars:
    ansible_connection: local
    ansible_become: false
  changed_when: true

- name: Expect a refusal
  ignore_errors: true # noqa: ignore-errors
  block:
    - name: Deploy
      ansible.builtin.import_tasks: deploy.yml

- name: Check that the refusal names the file
  ansible.builtin.assert:
    that:
      - deployed is failed
      - other_run.replaces ~ '" no longer has the checksum' in deployed.msg
