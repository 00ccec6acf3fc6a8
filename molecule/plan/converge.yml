---
- name: Plan
  ansible.builtin.import_playbook: chartlayers.helm.plan
  # The second run requires the same plan, and finds it done.
  tags: [molecule-idempotence-notest]

- name: Apply the plan
  ansible.builtin.import_playbook: chartlayers.helm.application
