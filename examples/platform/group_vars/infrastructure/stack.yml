---
# What is deployed, and where.
app_name: platform
# These charts have no cluster-wide objects, so with a namespace each, the environments can share one cluster.
app_kubernetes_namespace: "platform-{{ inventory_hostname }}"
app_helm_charts_install_directory: "{{ inventory_dir }}/charts"
app_data_path: "{{ inventory_dir }}/.work"

# Each release uses the chart with its name, from the folder charts.
app_releases:
  db:
  api:
    needs: [db]
  web:
    needs: [api]

app_helm_options:
  # Uninstall a release when it is deleted from app_releases.
  prune: true
  namespace_labels:
    pod-security.kubernetes.io/enforce: baseline
