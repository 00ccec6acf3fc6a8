---
- name: Check the override file's path
  chartlayers.helm._role_override:
  delegate_facts: false  # the file's default path reads this host's fact
  register: application_override_check

- name: Write the override file
  ansible.builtin.import_tasks: write.yml
  # The caller's ignore_errors may have let Ansible go on.
  when: application_override_check is succeeded
