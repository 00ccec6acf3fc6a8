---
# Each host is one environment. The collection's playbooks run on the group "infrastructure".
infrastructure:
  hosts:
    dev:
    staging:
    production:
  vars:
    # Helm and kubectl run on this machine.
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
