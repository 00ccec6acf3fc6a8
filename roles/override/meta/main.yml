---
galaxy_info:
  author: The chartlayers.helm contributors
  description: Write the inventory's layers to a Helm override file
  license: Apache-2.0
  min_ansible_version: "2.16"
# A play may call it once for each application.
allow_duplicates: true
