---
- name: Check the variables
  chartlayers.helm._role_plan:
  register: application_plan

- name: Run the pre-install and override roles
  ansible.builtin.include_tasks: custom_roles.yml
  when: application_plan.roles.pre_install is defined or application_plan.roles.override is defined

- name: Upload the charts, write the override file and compose the list
  chartlayers.helm._role_survey:
    # What a custom role did to the uploaded charts must stay.
    upload: "{{ not application_plan.upload_first }}"
  register: application_survey
  when: application_plan.present

- name: Deploy
  block:
    - name: Print the final list of override files
      ansible.builtin.debug:
        msg: "{{ application_survey.files }}"
      when: application_plan.present

    - name: Converge the application
      chartlayers.helm._role_deploy:
        survey: "{{ application_survey }}"
      register: app_helm_result
  always:
    - name: Clean up after a preview
      ansible.builtin.import_tasks: unstage.yml

- name: Run the post-install role
  ansible.builtin.include_role:
    name: "{{ application_plan.roles.post_install }}"
  when: application_plan.roles.post_install is defined
