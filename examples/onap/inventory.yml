---
# Deploys ONAP from the unbuilt "kubernetes" folder of onap/oom. See docs/source-trees.md for what it needs.
#
#   ansible-playbook -i examples/onap/inventory.yml chartlayers.helm.application \
#     -e app_helm_charts_install_directory=/path/to/oom/kubernetes -e @secrets.yml
#
# secrets.yml, best under ansible-vault, sets onap_master_password.
infrastructure:
  hosts:
    # The machine that has helm, kubectl and a kubeconfig. Set its ansible_host, or ansible_connection: local.
    onap-infra:
  vars:
    # ONAP's templates take the release's name up to the first hyphen, so this one must have none.
    app_name: onap
    app_helm_split: true
    # The role applies onap/resources/overrides/onap-all.yaml unless helm_override_files names other files.
    override:
      global:
        masterPassword: "{{ onap_master_password }}"
    app_helm_options:
      # The parent goes first, then these lists, then all the rest.
      split_order:
        - [roles-wrapper, repository-wrapper]
        - [strimzi]
        - [cassandra, mariadb-galera, postgres]
      split_options:
        strimzi:
          # Strimzi's cluster operator creates this once Kafka runs. It manages the other components' topics and users.
          wait_for:
            - kind: Deployment
              api_version: apps/v1
              name: "{{ app_helm_release_name }}-strimzi-entity-operator"
