---
- name: Check the inventory
  ansible.builtin.import_playbook: _require_hosts.yml

- name: Show the application's status on every host
  hosts: "{{ app_hosts | default('infrastructure') }}"
  gather_facts: false
  tasks:
    - name: Take the role's defaults
      ansible.builtin.include_role:
        name: chartlayers.helm.application
        tasks_from: defaults
        rolespec_validate: false
        public: true  # later tasks need the role's defaults, also under private_role_vars

    # A host that cannot be read must not keep the others from the table. The last task fails for it.
    - name: Read the host's state # noqa: ignore-errors
      check_mode: true
      ignore_errors: true
      ignore_unreachable: true
      block:
        # Under no_log, SSH would not say why it failed.
        - name: Reach the host
          ansible.builtin.ping:
          register: application_reached

        - name: Read each namespace
          chartlayers.helm.release_info:
            namespace: "{{ item }}"
            more_options: "{{ lookup('chartlayers.helm.inventory', 'namespaces')[application_index] }}"
          loop: "{{ lookup('chartlayers.helm.inventory', 'namespaces') | map(attribute='namespace') }}"
          loop_control:
            index_var: application_index
          when: application_reached is reachable
          no_log: true  # the result also holds the values of other people's releases
          register: application_found

        # A stack that selects nothing needs no charts, and still finds out what it owns.
        - name: Find the releases that have left the stack
          chartlayers.helm.helm_stack:
            only: []
            more_options: "{{ lookup('chartlayers.helm.inventory', 'outline') }}"
          when: application_reached is reachable and lookup('chartlayers.helm.inventory', 'outline') | length > 0
          no_log: true  # or it would print a summary of a run that did nothing
          register: application_left

        - name: Read the releases
          chartlayers.helm._status:
            step: rows
          register: app_helm_status

    - name: Print the table # noqa: run-once[task]
      chartlayers.helm._status:
        step: show
      run_once: true
