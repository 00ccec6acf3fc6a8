---
# Three dependent releases with real pods and volumes, then a version whose third release crashes. tests/live runs it.
ansible:
  playbooks:
    converge: deploy.yml
  executor:
    args:
      ansible_playbook:
        - --inventory=inventory.yml
scenario:
  test_sequence: [converge, idempotence, side_effect, verify]
