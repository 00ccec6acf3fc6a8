---
# With these, the deployment fails if another run has replaced the files that this one wrote.
application_checksums: >-
  {{ application_upload.checksums | default({})
     | combine(application_override.checksums | default({}) if application_plan.generate else {}) }}

application_deployment: "{{ 'stack.yml' if application_plan.stack else 'release.yml' }}"
application_last_step: "{{ application_deployment if application_plan.present else 'remove.yml' }}"

# Each of these says that a step and all before it have passed. None reads a result before this use of the role has
# registered it, so a result of an earlier use decides nothing.
application_checked: "{{ application_plan is succeeded and application_plan is reachable }}"
application_uploaded: "{{ application_checked and application_upload is succeeded and application_upload is reachable }}"
application_generated: >-
  {{ application_uploaded
     and (not application_plan.generate or (application_override is succeeded and application_override is reachable)) }}
application_listed: "{{ application_generated and application_survey is succeeded and application_survey is reachable }}"
application_deployed: "{{ app_helm_result is succeeded and app_helm_result is reachable }}"
