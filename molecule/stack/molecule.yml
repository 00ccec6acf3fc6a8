---
# An operator with its CRD in one namespace, then two users of it in another.
provisioner:
  inventory:
    group_vars:
      infrastructure:
        app_releases:
          - {name: blue, chart: widgets, needs: [operator]}
          - {name: green, chart: widgets, needs: [operator]}
          - name: operator
            namespace: "{{ app_name }}-system"
            wait_for: [{kind: ConfigMap, name: operator}]
        override:
          global: {group: "{{ app_name }}.example.com"}
          blue: {size: 5}
