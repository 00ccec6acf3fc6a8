---
# These tasks follow those of stage.yml, and leave the plan in app_helm_result.plan. playbooks/plan.yml uses them.
- name: Plan the release or the stack
  ansible.builtin.include_tasks:
    file: "{{ application_deployment if application_listed else 'stopped.yml' }}"
    apply:
      check_mode: true
      diff: false
  vars:
    application_save_plan: "{{ application_upload.stage }}/.chartlayers-plan.json"
