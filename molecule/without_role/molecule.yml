---
# The four modules with no role. tests/integration/role/test_scenarios.py runs it locally, and over SSH with become.
driver:
  options:
    ansible_connection_options:
      ansible_connection: ${SCENARIO_CONNECTION:-local}
      ansible_host: 127.0.0.1
      ansible_port: "${SCENARIO_SSH_PORT:-1}"
      ansible_user: root
      ansible_ssh_private_key_file: ${SCENARIO_SSH_KEY:-/unused}
      ansible_ssh_common_args: "${SCENARIO_SSH_ARGS}"
ansible:
  playbooks:
    converge: converge.yml
provisioner:
  env:
    ANSIBLE_VAULT_PASSWORD_FILE: ${MOLECULE_SCENARIO_DIRECTORY}/vault-password
  inventory:
    group_vars:
      infrastructure:
        ansible_become: ${SCENARIO_BECOME:-false}
        ansible_become_user: nobody
        ansible_remote_tmp: ${SCENARIO_FOLDER}/tmp
        helm_program: ${SCENARIO_HELM:-helm}
        temporary_folder: ${SCENARIO_TMP:-$TMPDIR}
scenario:
  test_sequence: [prepare, converge, idempotence, side_effect, verify]
