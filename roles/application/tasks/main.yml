---
# Under the caller's ignore_errors or ignore_unreachable, Ansible goes on after a failure. So each step has a condition
# from vars/main.yml, which says that all steps before it have passed.
# Later steps read this host's facts, so the caller's delegate_facts must not send those to another host.
- name: Check the variables
  chartlayers.helm._role_plan:
  delegate_facts: false
  register: application_plan

- name: Upload the charts
  chartlayers.helm.chart_upload:
    src: "{{ app_helm_charts_install_directory }}"
    dest: "{{ app_helm_charts_infra_directory }}"
  register: application_upload
  when: application_checked and application_plan.upload

- name: Run your pre-install or override role
  ansible.builtin.include_tasks: own_roles.yml
  when: application_uploaded and application_plan.own_roles_next

- name: Generate the override file
  ansible.builtin.include_role:
    name: chartlayers.helm.override
    tasks_from: write
  when: application_uploaded and application_plan.generate

- name: Compose the list of override files
  chartlayers.helm.override_list:
    files: "{{ (helm_overide_files if application_plan.old_spelling else helm_override_files) or [] }}"
    generated: "{{ app_helm_override_file | normpath }}"
    skip_generated: "{{ application_plan.skip_override }}"
    fact: app_helm_final_override_files
  delegate_facts: false
  register: application_survey
  when: application_generated and application_plan.present

# release.yml runs helm_install, and stack.yml runs helm_stack.
- name: Deploy the release or the stack
  ansible.builtin.include_tasks: "{{ application_last_step if application_listed else 'stopped.yml' }}"
