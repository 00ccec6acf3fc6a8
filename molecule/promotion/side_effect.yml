---
- name: Publish 1.1.0
  hosts: staging
  gather_facts: false
  vars:
    version: 1.1.0
  tasks:
    - name: Publish
      ansible.builtin.import_tasks: tasks/publish.yml

- name: Deploy both hosts again
  ansible.builtin.import_playbook: chartlayers.helm.application

- name: See no change
  hosts: infrastructure
  gather_facts: false
  tasks:
    - name: Require that the new version was not taken
      ansible.builtin.assert:
        that: app_helm_result is not changed and app_helm_result.chart_version == '1.0.0'

- name: Update the lock of staging
  ansible.builtin.import_playbook: chartlayers.helm.lock
  vars:
    app_hosts: staging

- name: Deploy staging
  ansible.builtin.import_playbook: chartlayers.helm.application
  vars:
    app_hosts: staging

- name: Publish 1.2.0
  hosts: staging
  gather_facts: false
  vars:
    version: 1.2.0
  tasks:
    - name: Publish
      ansible.builtin.import_tasks: tasks/publish.yml

- name: Promote production
  ansible.builtin.import_playbook: chartlayers.helm.lock
  vars:
    app_hosts: production
    app_lock_from: staging

- name: Deploy production
  ansible.builtin.import_playbook: chartlayers.helm.application
  vars:
    app_hosts: production
