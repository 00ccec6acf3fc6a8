---
version: v1
type:
  values: values.yaml
  configresource:
    - {filepath: banner.txt, chartpath: shop/banner.txt}
