# The playbook chartlayers.helm.lock writes this file. Commit it with the inventory.
kind: "chartlayers.helm lock"
format: 1
applications:
  shop:
    api:
      dependencies:
        - chart: "oci://registry.example.com/charts/redis"
          version: "2.0.0-rc.1+build.7"
          digest: "sha256:2222222222222222222222222222222222222222222222222222222222222222"
        - chart: stable/common
          version: v3.1.0
          digest: "sha256:3333333333333333333333333333333333333333333333333333333333333333"
    east/cache:
      chart: "https://charts.example.com/cache-1.0.0.tgz"
      version: "1.0.0"
      digest: "sha256:4444444444444444444444444444444444444444444444444444444444444444"
    web:
      chart: "https://charts.example.com/web"
      version: "1.10"
      digest: "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
  tools: {}
