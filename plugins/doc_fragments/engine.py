"""Documentation that helm_install and helm_stack share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  parallel:
    description: How many releases are worked on at once. By default, the number of CPUs that the module may use on
      the target. In a container that is its CPU limit, rounded up.
    type: int
  save_plan:
    description:
      - A file on the target. The task runs as in check mode, and writes its plan there as JSON, also under C(--check).
      - It is C(changed) if the plan would change the cluster.
      - With V(/dev/null), the plan is only returned.
    type: str
    version_added: 1.1.0
  require_plan:
    description:
      - A file on the target that O(save_plan) wrote, or its content.
      - Unless the cluster, the inputs, the starting revisions and the deletions are those of that plan, the task fails
        before any write.
    type: raw
    version_added: 1.1.0
  diff_detail:
    description:
      - V(compact) lists a new release's objects, and sums up CRDs and changes of version labels.
      - V(full) shows every object that changes.
    type: str
    choices: [compact, full]
    default: compact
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
    description: Shows the plan, then the objects that change or have drifted. Secrets are masked, but shown as changed.
    support: full
  async:
    description: Runs in the background, without live progress.
    support: full
"""
