---
- name: Fill the registry and deploy
  hosts: site
  gather_facts: false
  tasks:
    - name: Require that no source answers
      ansible.builtin.wait_for:
        port: "{{ item }}"
        state: stopped
        timeout: 5
      loop: "{{ sources.ports }}"

    - name: Push the images
      chartlayers.helm.bundle_push:
        src: "{{ app_bundle }}"
        checksum: "{{ lookup('file', app_bundle ~ '/bundle.json', rstrip=false) | hash('sha256') }}"
        registry: "{{ app_helm_options.image_registry }}"

    - name: Deploy
      ansible.builtin.import_role:
        name: chartlayers.helm.application
        rolespec_validate: false
