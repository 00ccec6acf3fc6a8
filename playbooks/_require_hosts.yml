---
# Ansible skips a play that matches no host, and ends with success. This play has a host under any --limit.
- name: Check the inventory
  hosts: all:localhost
  gather_facts: false
  tasks:
    - name: Require a host to work on # noqa: run-once[task]
      chartlayers.helm._hosts:
        matched: "{{ query('inventory_hostnames', app_hosts | default('infrastructure')) }}"
      run_once: true
