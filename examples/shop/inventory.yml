---
infrastructure:
  hosts:
    production:
      ansible_connection: local
      ansible_python_interpreter: "{{ ansible_playbook_python }}"
  vars:
    app_name: shop
    app_data_path: "{{ inventory_dir }}/.work"
