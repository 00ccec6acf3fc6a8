---
# For a playbook that reads what a deployment would use, and changes nothing. The user's own roles do not run.
# Import this role with "tasks_from: stage" and "rolespec_validate: false". Follow it with a block whose "always"
# section imports "tasks_from: unstage". In that block, an action plugin gets the deployment's options from
#
#   variables = Variables(self._templar, task_vars)                       # plugin_utils/_role/variables.py
#   options = Application(variables).options(task_vars["application_survey"])  # application.py
#
# They are helm_install's or, if Application.is_stack, helm_stack's. Their paths may lie in application_survey.stage;
# without_stage (masking.py) gives the real ones back. The last of the files is the generated one, unless it is
# skipped or application_survey.generated_missing. inventory_layers (layers.py) tells what went into it, unless
# application_plan.roles.override names a role of the user's.
- name: Check the variables
  chartlayers.helm._role_plan:
  register: application_plan
  check_mode: true

- name: Stage the charts and the override file, and compose the list
  chartlayers.helm._role_survey:
  register: application_survey
  check_mode: true
  changed_when: false
  diff: false
