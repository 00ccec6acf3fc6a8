---
- name: Roll out a change that crashes
  hosts: canary
  gather_facts: false
  tasks:
    - name: Run the playbook
      ansible.builtin.command:
        chdir: "{{ playbook_dir }}"
        argv: [ansible-playbook, deploy.yml, --inventory, inventory.yml, --extra-vars, "{{ change | to_json }}"]
      vars:
        change:
          script: echo no schema $((6 * 7)); exit 3
      register: rollout
      changed_when: true
      failed_when: "'no schema 42' not in rollout.stdout + rollout.stderr or rollout.rc == 0"
