---
- name: Check the override file's path
  chartlayers.helm._role_override:
  register: application_override_check

- name: Write the override file
  ansible.builtin.import_tasks: write.yml
  # The caller's ignore_errors may have let Ansible go on.
  when: application_override_check is succeeded
