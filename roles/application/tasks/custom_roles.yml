---
- name: Upload the charts
  chartlayers.helm._role_survey:
    compose: false
  register: application_upload
  when: application_plan.upload_first

- name: Run the pre-install role
  ansible.builtin.include_role:
    name: "{{ application_plan.roles.pre_install }}"
  when: application_plan.roles.pre_install is defined

- name: Run the override role
  ansible.builtin.include_role:
    name: "{{ application_plan.roles.override }}"
  when: application_plan.roles.override is defined
