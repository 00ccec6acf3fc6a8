"""Rolls a release back to one of its revisions."""

from __future__ import annotations

DOCUMENTATION = r"""
module: release_rollback
short_description: Roll a Helm release back to a revision
version_added: 1.1.0
description:
  - Makes a new revision with the chart, values and objects of an earlier one. A release that already has them is C(ok).
  - It takes the release's Lease. Unlike C(helm rollback), it keeps the volume claims, Secrets and custom resources that
    later revisions added.
extends_documentation_fragment:
  - chartlayers.helm.options
  - chartlayers.helm.options.cluster
  - chartlayers.helm.options.operation
  - chartlayers.helm.options.rollback
notes:
  - As with Helm, an object that both revisions hold gets the content of the target revision. The exception is the size
    of a volume that has grown.
  - If the release has vault values or C(secret_keys), the diff masks every value. An error or a warning hides every
    string of 12 or more characters from the release's objects, except names and images.
options:
  revision:
    description: The revision to return to. M(chartlayers.helm.release_info) lists them.
    type: int
    required: true
  record:
    description: Strings to store with the run, as for M(chartlayers.helm.helm_install).
    type: dict
    version_added: 1.2.0
attributes:
  check_mode:
    description: Makes every check, and changes nothing.
    support: full
  diff_mode:
    description: Shows the objects that change. Secrets are masked.
    support: full
seealso:
  - module: chartlayers.helm.release_info
"""

EXAMPLES = r"""
- name: Deploy a release twice
  chartlayers.helm.helm_install:
    name: shop
    namespace: "{{ shop_namespace }}"
    create_namespace: true
    chart: "{{ playbook_dir }}/charts/shop"
    values:
      replicas: "{{ item }}"
  loop: [1, 2]

- name: Return to the first revision
  chartlayers.helm.release_rollback:
    name: shop
    namespace: "{{ shop_namespace }}"
    revision: 1
"""

RETURN = r"""
name: &text
  description: As M(chartlayers.helm.helm_install) returns it.
  type: str
  returned: unless the input was refused
namespace: *text
action:
  description: What was done, or in check mode would be.
  type: str
  returned: unless the input was refused
  choices: [none, rollback]
revision:
  description: The latest revision after the task.
  type: int
  returned: unless the input was refused
status: *text
chart: *text
chart_version: *text
app_version: *text
notes: *text
health: *text
unhealthy: &objects
  description: As M(chartlayers.helm.helm_install) returns it.
  type: list
  elements: dict
  returned: unless the input was refused
drift:
  description: If there was nothing to do, the objects that were deleted or edited by hand. They are left as they are.
  type: list
  elements: dict
  returned: unless the input was refused
deletes: *objects
not_validated:
  description: The C(kind), C(namespace) and C(name) of each object that the server could not judge, and the C(reason).
  type: list
  elements: dict
  returned: unless the input was refused
  version_added: 1.2.0
run:
  description:
    - The id under which the run is recorded, as the playbook C(history) shows it.
    - Null if nothing was recorded, as in check mode or if no release needed a new revision.
  type: str
  returned: unless the input was refused
  version_added: 1.2.0
summary:
  description: The lines that end the task's output. They name the cluster and each release that changed or failed.
  type: list
  elements: str
  returned: unless the input was refused
  version_added: 1.2.0
stderr:
  description: The error of each release that failed.
  type: str
  returned: when a release failed
  version_added: 1.2.0
"""

from typing import Any

from ..module_utils._ansible.engine import started
from ..module_utils._ansible.entry import Task, run_module
from ..module_utils._ansible.options import BINARY, CLUSTER, OPERATION, RELEASE, RUN, Spec
from ..module_utils._ansible.recording import author_of
from ..module_utils._ansible.requests import release_request
from ..module_utils._ansible.results import unless_failed
from ..module_utils._base.errors import Failure
from ..module_utils._model.release import ReleaseSpec
from ..module_utils._model.run_note import ROLLBACK
from ..module_utils._plan.resolve import Stack, StackEntry

OPTIONS: Spec = {
    "name": RELEASE["name"],
    "namespace": RELEASE["namespace"],
    "revision": {"type": "int", "required": True},
    **OPERATION,
    "server_validation": RELEASE["server_validation"],
    "record": RUN["record"],
    "secret_values": RUN["secret_values"],
    **BINARY,
    **CLUSTER,
}
_RETURNED = (
    *("changed", "name", "namespace", "action", "revision", "status", "chart", "chart_version", "app_version"),
    *("notes", "health", "unhealthy", "drift", "deletes", "not_validated"),
)


def roll_back(task: Task) -> dict[str, Any]:
    options = {**{name: option.get("default") for name, option in {**RELEASE, **RUN}.items()}, **task.options}
    options["diff_detail"] = "full"
    if options["revision"] < 1:
        raise Failure(f"revision is {options['revision']}. Name the revision itself, so that a second run is ok.")

    author = author_of(options, task.warn, ROLLBACK)
    with started(task._replace(options=options)) as engine:
        request = release_request(options, engine.cluster.kubeconfig.namespace, task.helm.files)
        releases = (ReleaseSpec(request.key, request.policy, None, revision=options["revision"]),)
        stack, outcomes = engine.converge(Stack((StackEntry(request, releases=releases),), (), releases, ()), author)
    result = {name: stack["releases"][0][name] for name in _RETURNED}
    result.update((name, stack[name]) for name in ("run", "summary", "diff") if name in stack)
    return unless_failed(result, outcomes)


def main() -> None:
    run_module(OPTIONS, roll_back)


if __name__ == "__main__":
    main()
