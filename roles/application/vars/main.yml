---
application_deployment: "{{ 'stack.yml' if application_plan.stack else 'release.yml' }}"
# A skipped task would still print its header, so the rarer steps have files of their own.
application_last_step: >-
  {{ 'remove.yml' if not application_plan.present
     else 'post_install.yml' if application_plan.roles.post_install is defined
     else application_deployment }}

# Each of these says that a step and all before it have passed. None reads a result before this use of the role has
# registered it, so a result of an earlier use decides nothing.
application_checked: "{{ application_plan is succeeded and application_plan is reachable }}"
application_uploaded: >-
  {{ application_checked
     and (application_plan.own_roles_passed or (application_upload is succeeded and application_upload is reachable)) }}
application_generated: >-
  {{ application_uploaded
     and (not application_plan.generate or (application_override is succeeded and application_override is reachable)) }}
application_listed: "{{ application_generated and application_survey is succeeded and application_survey is reachable }}"
application_deployed: "{{ app_helm_result is succeeded and app_helm_result is reachable }}"
