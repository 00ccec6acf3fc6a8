---
- name: Render each environment for the tests
  hosts: infrastructure
  gather_facts: false
  tasks:
    - name: Work out what a deployment would use
      ansible.builtin.include_role:
        name: chartlayers.helm.application
        tasks_from: preview
        rolespec_validate: false
        public: true

    - name: Render the releases
      chartlayers.helm.render_info:
        more_options: "{{ lookup('chartlayers.helm.inventory', 'rendered') }}"
      # The preview wrote no file. In check mode, this task reads the files as they would be.
      check_mode: true
      register: rendered

    - name: Save the result where the tests find it
      ansible.builtin.copy:
        content: "{{ rendered.releases | to_json }}"
        dest: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/{{ inventory_hostname }}.json"
        mode: "0600"
