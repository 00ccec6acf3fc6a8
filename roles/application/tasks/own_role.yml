---
- name: Run your role
  ansible.builtin.include_role:
    name: "{{ application_plan.roles[application_step] }}"

# That role may have set variables, or used this role for another application and so replaced what was registered.
- name: Check the variables again
  chartlayers.helm._role_plan:
  register: application_plan

- name: Look at what your role left on the target
  chartlayers.helm._role_upload:
    after: "{{ application_step }}"
  register: application_upload
  no_log: "{{ application_plan.private_urls }}"
