---
- name: Expect a refusal
  block:
    - name: Deploy
      ansible.builtin.include_role:
        name: chartlayers.helm.application
        rolespec_validate: false
  rescue:
    - name: Keep the refusal for the checks
      ansible.builtin.copy:
        content: "{{ ansible_failed_result.msg }}"
        dest: "{{ app_data_path }}/{{ moved }}.txt"
        mode: "0644"
