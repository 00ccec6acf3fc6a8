---
- name: Run your roles up to the first failure
  # Nothing registers the results of their tasks, so only a rescue can learn of a failure.
  block:
    - name: Keep the caller's ignore_errors from your roles
      ignore_errors: false
      ignore_unreachable: false
      block:
        - name: Run your pre-install role
          ansible.builtin.include_role:
            name: "{{ application_plan.roles.pre_install }}"
          when: application_plan.roles.pre_install is defined

        # That role may have set variables, or used this role for another application and so replaced its results.
        - name: Check the variables again
          chartlayers.helm._role_plan:
            after: pre_install
          delegate_facts: false
          register: application_plan

        - name: Run your override role
          ansible.builtin.include_tasks: own_override.yml
          when: application_plan.own_roles_next
  rescue:
    - name: Pass the failure on
      ansible.builtin.fail:
        msg: Nothing was deployed, since the step of your pre-install or override role failed. Its error is above.
      register: application_plan
