---
# Tests the inventory with no cluster. Run "molecule test" in the project's folder.
prerun: false
dependency:
  enabled: false
ansible:
  cfg:
    defaults:
      vault_password_file: ${MOLECULE_PROJECT_DIRECTORY}/example-vault-password.txt
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/inventory.yml
scenario:
  test_sequence: [converge, verify]
verifier:
  name: testinfra
  directory: .
