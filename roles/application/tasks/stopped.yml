---
# Only a failure that the caller ignores leads here. The result of an earlier use of the role must not pass for this one's.
- name: Deploy nothing
  ansible.builtin.fail:
    msg: Nothing was deployed, since an earlier step of the role failed. Its error is above.
  register: app_helm_result
  ignore_errors: true
