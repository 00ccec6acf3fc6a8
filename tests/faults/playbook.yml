---
- name: Converge one release
  hosts: all
  gather_facts: false
  tasks:
    - name: Converge
      chartlayers.helm.helm_install: &release
        name: victim
        namespace: "{{ victim_namespace }}"
        chart: "{{ playbook_dir }}/chart"
        state: "{{ victim_state }}"
        rollback_on_failure: "{{ victim_rolls_back }}"
        timeout: 60s
        server_validation: false  # so that the chart's invalid Service fails the upgrade halfway
        values:
          edition: "{{ victim_edition }}"

    - name: Find nothing left to do
      chartlayers.helm.helm_install: *release
      check_mode: true
      register: second
      failed_when: second is failed or second is changed or second.drift | default([]) | length > 0
      tags: [second]
