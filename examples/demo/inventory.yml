---
infrastructure:
  hosts:
    localhost:
      ansible_connection: local
      ansible_python_interpreter: "{{ ansible_playbook_python }}"
  vars:
    # The chart is application/helm_charts/hello, beside this file.
    app_name: hello
    app_kubernetes_namespace: chartlayers-demo

    # Layers one and two. A later file wins.
    helm_override_files:
      - "{{ inventory_dir }}/layers/base.yaml"
      - "{{ inventory_dir }}/layers/production.yaml"

    # Layer three. It is written to a file that always comes last.
    override:
      settings:
        greeting: Hello from the inventory of {{ inventory_hostname }}
