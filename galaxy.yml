---
namespace: chartlayers
name: helm
version: 1.2.0
description: Deploy Helm applications from layered overrides, with true change reports, previews and recovery.
readme: README.md
authors:
  - The chartlayers.helm contributors
license:
  - Apache-2.0
tags:
  - application
  - cloud
  - helm
  - kubernetes
dependencies: {}
# ansible-galaxy does not read .gitignore.
build_ignore:
  - ".*"
  - "*.tar.gz"
  - CONTRIBUTING.md
  - ansible.cfg
  - benchmarks
  - dev
  - molecule
  - pyproject.toml
  - tests
  - tools
