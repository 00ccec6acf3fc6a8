---
- name: Deploy before your post-install role
  ansible.builtin.include_tasks: "{{ application_deployment }}"

- name: Run your post-install role
  ansible.builtin.include_role:
    name: "{{ application_plan.roles.post_install }}"
  when: application_deployed
