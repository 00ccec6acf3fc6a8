"""Documentation that helm_install and helm_stack share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  parallel:
    description: How many releases are worked on at once. By default, the target's number of CPUs.
    type: int
  checksums:
    description:
      - Files on the target, each with the SHA-256 that it must have while the charts and values are read.
      - If another run has replaced one, the task fails before any write.
    type: dict
    version_added: 1.1.0
  secret_values:
    description: Texts to mask in the result. The vault values that reach the task are added to them.
    type: list
    elements: str
    version_added: 1.1.0
  more_options:
    description:
      - Further options of this module, which win over the task's others and over C(module_defaults).
        A stack's C(defaults) are merged key by key.
      - It serves a task that computes its options, where Ansible would warn about templated C(args).
    type: dict
    version_added: 1.1.0
attributes:
  check_mode:
    description: Makes every check and decision, and changes nothing.
    support: full
  diff_mode:
    description: Shows each object that changes. Secrets are masked, but shown as changed.
    support: full
  async:
    description: Runs in the background, without live progress.
    support: full
"""
