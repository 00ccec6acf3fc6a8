---
# The values of every environment. Each release gets the section with its name, and the section "global".
override__10_group:
  global:
    registry: registry.example.com
    environment: "{{ inventory_hostname }}"
  db:
    password: "{{ vault_db_password }}"
  api:
    image:
      tag: "1.4.0"
    database:
      password: "{{ vault_db_password }}"
  web:
    image:
      tag: "2.1.0"
    hostname: "{{ inventory_hostname }}.example.com"
