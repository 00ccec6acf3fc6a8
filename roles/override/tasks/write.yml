---
# The role application starts here, since it has checked the variables itself.
- name: Write the inventory's layers to the override file
  chartlayers.helm.override_file:
    dest: "{{ app_helm_override_file | normpath }}"
    layers: "{{ lookup('chartlayers.helm.inventory', 'layers') }}"
  register: application_override
