---
- name: Converge the application
  chartlayers.helm.helm_stack:
    name: "{{ app_helm_release_name | default(app_name, true) | string }}"
    # These are app_releases. Each gets its section of the files.
    releases: >-
      {{ lookup('chartlayers.helm.inventory', 'releases',
                files=ansible_facts.app_helm_final_override_files if application_plan.present else []) }}
    require_plan: "{{ lookup('chartlayers.helm.inventory', 'plan') or omit }}"
    more_options: "{{ lookup('chartlayers.helm.inventory', 'options') }}"
  register: app_helm_result
