---
# Three hosts with real pods, then a change that crashes on the canary. tests/live runs it.
ansible:
  playbooks:
    converge: deploy.yml
  executor:
    args:
      ansible_playbook:
        - --inventory=inventory.yml
scenario:
  test_sequence: [converge, idempotence, side_effect, verify]
