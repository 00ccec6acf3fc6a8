---
# Under the caller's ignore_errors or ignore_unreachable, Ansible goes on after a failure. So each step has a condition
# from vars/main.yml, which says that all steps before it have passed.
- name: Check the variables
  chartlayers.helm._role_plan:
  register: application_plan

- name: Deploy
  block:
    - name: Upload the charts
      chartlayers.helm._role_upload:
      register: application_upload
      when: application_checked and application_plan.present

    - name: Run the pre-install role
      ansible.builtin.include_tasks: own_role.yml
      vars:
        application_step: pre_install
      when: application_uploaded and application_plan.roles.pre_install is defined

    - name: Run your own override role
      ansible.builtin.include_tasks: own_role.yml
      vars:
        application_step: override
      when: application_uploaded and application_plan.roles.override is defined

    - name: Run the role override
      ansible.builtin.include_role:
        name: chartlayers.helm.override
        rolespec_validate: false
      vars:
        application_stage: "{{ application_upload.stage }}"
      when: application_uploaded and application_plan.generate

    - name: Compose the list of override files
      ansible.builtin.import_tasks: list.yml

    - name: Print the final list of override files
      ansible.builtin.debug:
        msg: "{{ application_survey.shown }}"
      when: application_listed and application_plan.present

    - name: Deploy the release or the stack
      ansible.builtin.include_tasks: "{{ application_last_step if application_listed else 'stopped.yml' }}"
  always:
    - name: Clean up after a preview
      ansible.builtin.import_tasks: unstage.yml

- name: Run the post-install role
  ansible.builtin.include_role:
    name: "{{ application_plan.roles.post_install }}"
  when: application_deployed and application_plan.roles.post_install is defined
