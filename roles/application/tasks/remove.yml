---
- name: Remove the release or the stack
  ansible.builtin.include_tasks: "{{ application_deployment }}"

# The release is gone by now, so a file that stays is no failure. Nothing is ever generated at a relative path.
- name: Remove the override file
  chartlayers.helm.override_file:
    dest: "{{ app_helm_override_file | normpath }}"
    state: absent
  register: application_removal
  failed_when: false
  when: application_deployed and app_helm_override_file is abs

- name: Say why the override file stays
  ansible.builtin.debug:
    msg: "The override file was not removed, and may hold secrets. {{ application_removal.msg }}"
  when: application_removal.msg is defined
