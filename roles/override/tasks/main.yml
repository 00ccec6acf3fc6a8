---
- name: Check the override file's path
  chartlayers.helm._role_override:
  # The role application has done that.
  when: application_stage is not defined
  register: application_override_check

- name: Write the inventory's layers to the override file
  chartlayers.helm.override_file:
    dest: "{{ app_helm_override_file | normpath }}"
    layers: "{{ lookup('chartlayers.helm.inventory', 'layers') }}"
    stage: "{{ application_stage | default(omit, true) }}"
  register: application_override
  # The caller's ignore_errors may have let Ansible go on.
  when: application_override_check is succeeded
