---
- name: Write the override file
  chartlayers.helm.override_file:
    dest: "{{ app_helm_override_file }}"
    layers:
      - from: {inventory: "{{ before_word }}"}
