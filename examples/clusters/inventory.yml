---
# One host for each cluster. All are this machine, which reaches each with its own kubeconfig.
clusters:
  hosts:
    canary:
      override__2_cluster: {replicas: 1}
    east:
      override__2_cluster: {replicas: 3}
    west:
  vars:
    ansible_connection: local
    app_name: shop
    app_data_path: "{{ inventory_dir }}/.work"
    kubeconfig_folder: "{{ inventory_dir }}/kubeconfigs"
    app_kubeconfig: "{{ kubeconfig_folder }}/{{ inventory_hostname }}"
    override__1_shared:
      image: {tag: "1.27"}
      replicas: 2
      region: "{{ inventory_hostname }}"
