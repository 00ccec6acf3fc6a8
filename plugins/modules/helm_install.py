"""Installs, upgrades or uninstalls one chart."""

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_install
short_description: Install, upgrade or uninstall a Helm release
version_added: 1.0.0
description:
  - Makes a release match its chart and layers. Unchanged inputs make no revision and report C(ok).
  - The layers, lowest first, are the chart's defaults, any reused values, O(profile), O(override_files), O(values) and
    O(set_values).
  - After a failure or a kill, running the task again finishes the work.
  - The option names of C(kubernetes.core.helm) are accepted as aliases.
extends_documentation_fragment:
  - chartlayers.helm.options.run
  - chartlayers.helm.options
  - chartlayers.helm.options.sources
  - chartlayers.helm.options.as_deployed
  - chartlayers.helm.options.cluster
  - chartlayers.helm.options.crane
  - chartlayers.helm.options.registries
  - chartlayers.helm.options.operation
  - chartlayers.helm.options.drift_ignore
  - chartlayers.helm.options.release
seealso:
  - module: chartlayers.helm.helm_stack
  - module: chartlayers.helm.values_info
"""

EXAMPLES = r"""
- name: Deploy a chart with two layers
  chartlayers.helm.helm_install:
    name: shop
    namespace: "{{ shop_namespace }}"
    create_namespace: true
    chart: "{{ playbook_dir }}/charts/shop"
    override_files:
      - "{{ playbook_dir }}/site.yaml"
    values:
      replicas: 3
    drift: repair
    drift_ignore:
      - kind: Deployment
        fields: [spec.replicas]
    wait_for:
      - kind: Deployment
        name: shop

- name: Remove it again
  chartlayers.helm.helm_install:
    name: shop
    namespace: "{{ shop_namespace }}"
    state: absent
"""

RETURN = r"""
name:
  description: The release's name.
  type: str
  returned: unless the input was refused
namespace:
  description: The release's namespace.
  type: str
  returned: unless the input was refused
action:
  description: What was done, or in check mode would be.
  type: str
  returned: unless the input was refused
  choices: [none, install, upgrade, repair, test, uninstall, skipped]
reasons:
  description: Why.
  type: list
  elements: str
  returned: unless the input was refused
  sample: [the values changed]
revision:
  description: The latest revision after the task, or V(0).
  type: int
  returned: unless the input was refused
status:
  description: Helm's status of that revision, or V(absent).
  type: str
  returned: unless the input was refused
  sample: deployed
release_status:
  description:
    - What C(kubernetes.core.helm) returns as C(status), without the values.
    - It has C(name), C(namespace) and C(status). If the release exists, it also has
      C(revision), C(chart), C(updated) and C(app_version) or C(appversion).
  type: dict
  returned: success
  version_added: 1.1.0
stdout:
  description: After a change, the release's name, namespace, status, revision and masked notes, as Helm prints them.
  type: str
  returned: always
  version_added: 1.1.0
stderr:
  description: After a failure, the first line of its message.
  type: str
  returned: always
  version_added: 1.1.0
chart:
  description: The name of that revision's chart. Null if there is no release, as are the two versions.
  type: str
  returned: unless the input was refused
  version_added: 1.1.0
chart_version:
  description: That chart's version.
  type: str
  returned: unless the input was refused
  version_added: 1.1.0
app_version:
  description: That chart's C(appVersion).
  type: str
  returned: unless the input was refused
  version_added: 1.1.0
notes:
  description: What its C(NOTES.txt) rendered, masked.
  type: str
  returned: unless the input was refused
  version_added: 1.1.0
health:
  description: V(ready), V(progressing) or V(failed), as the task ends. Null if there is no release, or no answer.
  type: str
  returned: unless the input was refused
  version_added: 1.1.0
unhealthy:
  description: The C(kind), C(namespace), C(name) and C(reason) of each object that is not ready.
  type: list
  elements: dict
  returned: unless the input was refused
  version_added: 1.1.0
override_files:
  description: The files that were laid over the chart, in order.
  type: list
  elements: str
  returned: unless the input was refused
drift:
  description: The objects that had drifted, with the fields but not their values.
  type: list
  elements: dict
  returned: unless the input was refused
  sample: [{kind: Deployment, namespace: shop, name: web, state: edited, fields: [spec.replicas]}]
conversions:
  description: For each converted object, its C(kind), C(name), C(source), C(changes) and C(warnings).
  type: list
  elements: dict
  returned: unless the input was refused
deletes:
  description:
    - The C(kind), C(namespace) and C(name) of each object that was deleted, or in check mode would be. Hooks aside.
    - A Namespace stands for all that is in it. Its volume claims are listed too.
  type: list
  elements: dict
  returned: unless the input was refused
  version_added: 1.1.0
  sample: [{kind: PersistentVolumeClaim, namespace: shop, name: data}]
not_validated:
  description: The C(kind), C(namespace) and C(name) of each object that the server could not judge, and the C(reason).
  type: list
  elements: dict
  returned: unless the input was refused
  version_added: 1.1.0
findings:
  description: The mistakes in the values, as M(chartlayers.helm.values_info) returns them.
  type: list
  elements: dict
  returned: unless the input was refused
  version_added: 1.1.0
cluster:
  description: The C(context) and the C(server) that the run used.
  type: dict
  returned: unless the input was refused
  version_added: 1.2.0
plan:
  description: What O(save_plan) wrote.
  type: dict
  returned: with O(save_plan)
  version_added: 1.1.0
held_crds:
  description: For each CRD that keeps what the chart's copy lacks, its C(name), the parts C(kept) and the C(reason).
  type: list
  elements: dict
  returned: unless the input was refused
  version_added: 1.1.0
kept_crds:
  description: The CRDs that the release gave up. They stay in the cluster, with their resources.
  type: list
  elements: str
  returned: unless the input was refused
releases:
  description: The values above for each release, parent first. One that did not start also has C(blocked_by).
  type: list
  elements: dict
  returned: when split
orphans:
  description: The C(name) and C(namespace) of each release whose subchart is no longer enabled, unless it was pruned.
  type: list
  elements: dict
  returned: when split
summary:
  description: The lines that end the task's output. They name the cluster and each release that changed or failed.
  type: list
  elements: str
  returned: unless the input was refused
"""

from contextlib import suppress
from typing import Any

from ..module_utils._ansible.deploy import deploy
from ..module_utils._ansible.entry import Task, run_module
from ..module_utils._ansible.moved_over import printed, release_status
from ..module_utils._ansible.nested import with_split_options
from ..module_utils._ansible.options import BINARY, CLUSTER, RELEASE, RUN
from ..module_utils._ansible.results import unless_failed
from ..module_utils._base.errors import Failure
from ..module_utils._model.record import Key
from ..module_utils._model.request import StackRequest

OPTIONS = {**RELEASE, **RUN, **BINARY, **CLUSTER}
_OF_THE_RUN = ("cluster", "diff", "plan", "summary")


def install(task: Task) -> dict[str, Any]:
    stack, outcomes = deploy(task, [with_split_options(task.options)], StackRequest())
    result = {name: value for name, value in stack.pop("releases")[0].items() if name not in ("failed", "msg")}
    result.update((name, value) for name, value in stack.items() if "releases" in result or name in _OF_THE_RUN)
    unless_failed(result, outcomes)
    if own := outcomes.get(Key(result["namespace"], result["name"])):
        with suppress(Failure):  # a record that cannot be read need not fail a task that could do without it
            result["release_status"] = release_status(own)
    done = result["changed"] and not (task.check_mode or "plan" in result)
    return {**result, "stdout": printed(result) if done else "", "stderr": ""}


def install_with_stderr(task: Task) -> dict[str, Any]:
    try:
        return install(task)
    except Failure as failure:
        failure.result.update(stdout="", stderr=str(failure).partition("\n")[0])
        raise


def main() -> None:
    run_module(OPTIONS, install_with_stderr)


if __name__ == "__main__":
    main()
