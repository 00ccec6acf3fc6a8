"""Takes back all that one run changed."""

from __future__ import annotations

DOCUMENTATION = r"""
module: stack_rollback
short_description: Return every release that a run changed to where it stood before
version_added: 1.2.0
description:
  - Rolls back each release that one run changed, dependants first, as M(chartlayers.helm.release_rollback) does for one
    release. It serves a stack, a split umbrella or a single release, and needs no chart.
  - It checks all releases before the first write. It refuses if one has changed since the run, or if its earlier
    revision is no longer stored. A release that is already back is C(ok), so the same task finishes an interrupted one.
  - A release that the run first installed stays, and one that the run removed cannot come back.
extends_documentation_fragment:
  - chartlayers.helm.options
  - chartlayers.helm.options.cluster
  - chartlayers.helm.options.operation
  - chartlayers.helm.options.rollback
notes:
  - The order is the reverse of the order that the run recorded, whatever C(needs) says now.
  - If a release goes back but does not become ready, the other releases still go back, and the task fails. After any
    other failure, the releases that it needed in the run stay as they are.
  - O(wait_for) and O(fail_fast) are ignored, as they are when C(rollback_all_on_failure) takes a run back. They were
    written for the version that is being undone. No tests run.
  - O(history_max) removes no revision here, because the run is known only by its revisions.
options:
  undo:
    description:
      - The id of the run, as a deployment returns it and the playbook C(history) shows it.
      - V(last) is the last deployment, even if it failed or has been undone. It is never a rollback.
      - A deployment that made no revision is not recorded, so V(last) passes over it. To undo only the deployment
        of an earlier task, give the C(run) that the task returned.
      - V(last) is refused if an enabled entry of O(releases) is not installed, since its runs are no longer recorded.
    type: str
    required: true
  name:
    description:
      - The name of the stack.
      - If no stack has this name and O(releases) is not set, it names a release or a split umbrella in O(namespace).
    type: str
    required: false
    aliases: [release_name]
  instance:
    description: The stack's instance, as for M(chartlayers.helm.helm_stack). The default is the inventory host's name.
    type: str
  namespace:
    description: The namespace of each release that names none. The default is that of the kubeconfig's context.
    type: str
    aliases: [release_namespace]
  releases:
    description:
      - Entries as for M(chartlayers.helm.helm_stack), whose charts and values are ignored. An entry's options, such as
        C(wait) and C(allow_deletes), replace those of the task for that release.
      - Give them if the stack has no name, or if you may not list Secrets in all namespaces.
    type: list
    elements: dict
  only:
    description:
      - Take back only the releases that match one of these selectors, as for M(chartlayers.helm.helm_stack). An entry's
        own C(only) selects among the releases of a split umbrella.
    type: list
    elements: str
  parallel:
    description: How many releases go back at the same time. The default is the number of CPUs on the target.
    type: int
  diff_detail:
    description: How much the diff shows, as for M(chartlayers.helm.helm_install).
    type: str
    choices: [compact, full]
    default: compact
  record:
    description: Strings to store with the rollback, as for M(chartlayers.helm.helm_install).
    type: dict
attributes:
  check_mode:
    description: Makes every check, and changes nothing.
    support: full
  diff_mode:
    description: Shows the plan, then the objects that change. Secrets are masked.
    support: full
seealso:
  - module: chartlayers.helm.helm_stack
  - module: chartlayers.helm.release_rollback
"""

EXAMPLES = r"""
- name: Deploy a stack twice
  chartlayers.helm.helm_stack:
    name: undone-shops
    defaults:
      namespace: "{{ shop_namespace }}"
      create_namespace: true
      chart: "{{ playbook_dir }}/charts/shop"
      values:
        replicas: "{{ item }}"
    releases:
      - name: back
      - name: front
        needs: [back]
  loop: [1, 2]

- name: Take the second deployment back
  chartlayers.helm.stack_rollback:
    name: undone-shops
    undo: last
"""

RETURN = r"""
undone:
  description: The id of the run that was taken back.
  type: str
  returned: unless the input was refused
releases:
  description:
    - What M(chartlayers.helm.release_rollback) returns, for each release that has a revision to return to, dependants
      first.
    - Each also has C(changed) and C(failed), a failed one C(msg), and one that could not start C(blocked_by).
  type: list
  elements: dict
  returned: unless the input was refused
remarks:
  description: A sentence for each thing that does not go back, such as a release that the run first installed.
  type: list
  elements: str
  returned: unless the input was refused
cluster:
  description: The C(context) and the C(server) that the task used.
  type: dict
  returned: unless the input was refused
run:
  description: The id under which the rollback itself is recorded. Null if it made no revision.
  type: str
  returned: unless the input was refused
summary:
  description: The lines that end the task's output. They name the run, the cluster and each release that changed.
  type: list
  elements: str
  returned: unless the input was refused
stderr:
  description: The error of each release that failed.
  type: str
  returned: when a release failed
"""

from ..module_utils._ansible.entry import run_module
from ..module_utils._ansible.options import BINARY, CLUSTER, OPERATION, RELEASE, RUN, Spec
from ..module_utils._ansible.undo import undo_run

OPTIONS: Spec = {
    "undo": {"type": "str", "required": True},
    "name": {**RELEASE["name"], "required": False},
    "instance": {"type": "str"},
    "namespace": RELEASE["namespace"],
    "releases": {"type": "list", "elements": "dict"},
    "only": {"type": "list", "elements": "str"},
    **OPERATION,
    "server_validation": RELEASE["server_validation"],
    **{name: RUN[name] for name in ("parallel", "diff_detail", "record", "secret_values")},
    **BINARY,
    **CLUSTER,
}


def main() -> None:
    run_module(OPTIONS, undo_run, locates=False)


if __name__ == "__main__":
    main()
