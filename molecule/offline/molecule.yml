---
# A stack crosses the air gap to real pods. tests/live runs "prepare", stops every source, and then runs the rest.
ansible:
  playbooks:
    prepare: connected.yml
    converge: site.yml
  executor:
    args:
      ansible_playbook:
        - --inventory=inventory.yml
scenario:
  test_sequence: [converge, idempotence, verify]
