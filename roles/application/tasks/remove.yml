---
- name: Remove the release or the stack
  ansible.builtin.include_tasks: "{{ application_deployment }}"

- name: Remove the override file
  chartlayers.helm.override_file:
    dest: "{{ app_helm_override_file | normpath }}"
    state: absent
  when: application_deployed
