---
# An unbuilt umbrella as one release for each subchart, in a network namespace that has only loopback.
provisioner:
  inventory:
    group_vars:
      infrastructure:
        app_helm_chart_name: platform
        app_helm_split: true
        override:
          global: {domain: shop.example.com}
          admin: {enabled: false}
          cache-store: {size: large}
