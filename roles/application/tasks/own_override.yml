---
- name: Write the override file with your role
  ansible.builtin.include_role:
    name: "{{ application_plan.roles.override }}"

- name: Check the variables and the file that your role wrote
  chartlayers.helm._role_plan:
    after: override
  delegate_facts: false
  register: application_plan
