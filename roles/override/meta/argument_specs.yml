---
argument_specs:
  main:
    short_description: Write the inventory's layers to a Helm override file
    version_added: 1.0.0
    author: The chartlayers.helm contributors
    description:
      - Merges dictionaries, lowest first. These are every variable named C(override__*) in name order, then
        C(overrides), then C(override). Maps merge, lists replace, and nulls are kept for Helm.
      - A key such as C(env+), C(env-) or C(nodeSelector=) edits the list or map of a lower layer or of the chart. If a
        layer has such a key, only the modules of this collection can read the file.
      - The role checks those variables itself. Ansible's validation would print them with any templating error.
        So give them in the inventory or under C(vars), and not as parameters of the role.
      - The file has the mode 0600.
    examples: |
      - name: Write the override file, and deploy nothing
        hosts: infrastructure
        gather_facts: false
        roles:
          - role: chartlayers.helm.override
            app_helm_override_file: "{{ app_data_path }}/values.yaml"
            vars:
              overrides: {replicas: 2, image: {tag: "1.10"}}
              override: {replicas: 3}
    options:
      app_name:
        description: The application's name. Needed only for the default of O(app_data_path).
        type: str
      app_data_path:
        description: The working folder on the target. By default C(/opt/<app_name>).
        type: str
      app_helm_override_file:
        description: The file to write. By default C(override.yaml) in the working folder.
        type: str
      override_layer_prefix:
        description: Each variable whose name starts with this is a layer. By default V(override__).
        type: str
      override_ca_certificate:
        description:
          - A file on the controller that becomes C(global.cacert), as the lowest layer.
          - By default C(certs/rootCA.crt), if it is beside the playbook or the inventory, or in the working directory.
        type: str
