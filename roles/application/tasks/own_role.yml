---
- name: Run your role up to its first failure
  # Nothing registers the results of that role's tasks, so only a rescue can learn of a failure.
  block:
    - name: Keep the caller's ignore_errors from your role
      ignore_errors: false
      ignore_unreachable: false
      block:
        - name: Run your role
          ansible.builtin.include_role:
            name: "{{ application_plan.roles[application_step] }}"

        # That role may have set variables, or used this role for another application and so replaced its results.
        - name: Check the variables again
          chartlayers.helm._role_plan:
          register: application_plan

        - name: Look at what your role left on the target
          chartlayers.helm._role_upload:
            after: "{{ application_step }}"
          register: application_upload
  rescue:
    - name: Pass the failure on
      ansible.builtin.fail:
        msg: >-
          Nothing was deployed, since the step of your {{ application_step | replace('_', '-') }} role failed.
          Its error is above.
      register: application_plan
