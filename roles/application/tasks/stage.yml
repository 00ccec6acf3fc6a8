---
# These tasks work out what a deployment would use, and change nothing. The user's own roles do not run.
# Import them with "tasks_from: stage" and "rolespec_validate: false", in a block whose "always" section imports
# "tasks_from: unstage". playbooks/explain.yml does so.
- name: Stage the deployment
  check_mode: true
  diff: false
  block:
    - name: Check the variables
      chartlayers.helm._role_plan:
      register: application_plan

    - name: Stage the charts
      chartlayers.helm._role_upload:
        after: override
      register: application_upload
      changed_when: false
      when: application_checked

    - name: Stage the override file
      chartlayers.helm.override_file:
        dest: "{{ app_helm_override_file | normpath }}"
        layers: "{{ lookup('chartlayers.helm.inventory', 'layers') }}"
        stage: "{{ application_upload.stage }}"
      register: application_override
      changed_when: false
      when: application_uploaded and application_plan.generate

    - name: Compose the list of override files
      ansible.builtin.import_tasks: list.yml
