---
# A target over SSH, where an unprivileged user does the work with its own Helm and kubeconfig.
driver:
  options:
    ansible_connection_options:
      ansible_connection: ssh
      ansible_host: 127.0.0.1
      ansible_port: "${SCENARIO_SSH_PORT}"
      ansible_user: root
      ansible_ssh_private_key_file: ${SCENARIO_SSH_KEY}
      ansible_ssh_common_args: ${SCENARIO_SSH_ARGS}
provisioner:
  inventory:
    group_vars:
      infrastructure:
        ansible_become: true
        ansible_become_user: nobody
        # Neither account's home is touched.
        ansible_remote_tmp: ${SCENARIO_FOLDER}/tmp
        helm_bin_dir: ${SCENARIO_FOLDER}/bin
        helm_override_files: ["{{ app_helm_charts_infra_directory }}/values.d"]
        override: {from: {inventory: over ssh}}
