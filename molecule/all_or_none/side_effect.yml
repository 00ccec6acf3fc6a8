---
- name: Roll out a version whose third release crashes
  hosts: stack
  gather_facts: false
  tasks:
    - name: Run the playbook
      ansible.builtin.command:
        chdir: "{{ playbook_dir }}"
        argv: [ansible-playbook, deploy.yml, --inventory, inventory.yml, --extra-vars, "{{ change | to_json }}"]
      vars:
        change:
          stack_version: 2
          stack_web_serve: echo no schema $((6 * 7)); exit 3
      register: rollout
      changed_when: true
      failed_when: >-
        rollout.rc == 0
        or 'no schema 42' not in rollout.stdout + rollout.stderr
        or (rollout.stdout + rollout.stderr) | regex_findall('(?m)rolled back to 1$') | length != 3
