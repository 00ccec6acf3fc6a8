---
- name: Check the inventory
  ansible.builtin.import_playbook: _require_hosts.yml

- name: Plan the application's deployment
  hosts: "{{ app_hosts | default('infrastructure') }}"
  gather_facts: false
  tasks:
    - name: Remove the earlier plan
      chartlayers.helm._plan:
        step: start

    - name: Plan
      block:
        - name: Work out what a deployment would use
          ansible.builtin.import_role:
            name: chartlayers.helm.application
            tasks_from: stage
            rolespec_validate: false

        - name: Work out what it would do
          ansible.builtin.import_role:
            name: chartlayers.helm.application
            tasks_from: plan
            rolespec_validate: false
      rescue:
        - name: Write down why there is no plan
          chartlayers.helm._plan:
            step: failed
      always:
        - name: Clean up
          ansible.builtin.import_role:
            name: chartlayers.helm.application
            tasks_from: unstage
            rolespec_validate: false

    - name: Write the plan
      chartlayers.helm._plan:
        step: done
