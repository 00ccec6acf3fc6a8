---
# Ansible checks this default even where nothing uses it, so it must not need app_name.
app_data_path: "{{ '/opt/' ~ app_name if app_name is defined else 'app_name-is-not-set' }}"
# The fact is empty unless inventory hosts share a machine and app_data_path. Then it is /hosts/<inventory_hostname>.
app_helm_override_file: "{{ app_data_path }}{{ ansible_facts.chartlayers_host_folder | default('') }}/override.yaml"
override_layer_prefix: override__
override_ca_certificate: certs/rootCA.crt
