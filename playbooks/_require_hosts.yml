---
# Ansible skips a play that matches no host, and ends with success. This play has a host under any --limit.
- name: Check the inventory
  hosts: all:localhost
  gather_facts: false
  tasks:
    - name: Require a host to work on # noqa: run-once[task]
      ansible.builtin.assert:
        that: query('inventory_hostnames', pattern) | intersect(ansible_play_hosts_all) | length > 0
        quiet: true
        fail_msg: >-
          No host matches "{{ pattern }}". Put one in that group and check -i and --limit, or set app_hosts.
          -e app_hosts=localhost deploys from this machine.
      vars:
        pattern: "{{ app_hosts | default('infrastructure') }}"
      run_once: true
