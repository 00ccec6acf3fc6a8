"""Reports installed releases."""

from __future__ import annotations

DOCUMENTATION = r"""
module: release_info
short_description: Report Helm releases with their health, history, values and drift
version_added: 1.1.0
description:
  - Reads the releases' records and live objects, whichever tool deployed them. It needs no chart, and changes nothing.
extends_documentation_fragment:
  - chartlayers.helm.options
  - chartlayers.helm.options.more
  - chartlayers.helm.options.cluster
  - chartlayers.helm.options.drift_ignore
options:
  name:
    description: The release's name. By default, all releases.
    type: str
    aliases: [release_name]
  namespace:
    description: The namespace to look in. By default, all namespaces.
    type: str
    aliases: [release_namespace]
  namespace_labels:
    description: The option with which the releases were deployed. A label that their namespace has lost is drift.
    type: dict
    version_added: 1.2.0
  show_secrets:
    description: Return the values and the notes unmasked.
    type: bool
    default: false
  secret_keys:
    description:
      - More dotted keys to mask. A key covers all keys under it, and C(*) matches any text.
      - You need not list a key that looks secret, or a key that was secret when this collection deployed it. Any value
        that appears in one of the release's Secrets is masked too, even as a part of a longer string.
      - A release that plain Helm or version 1.0.0 deployed has no record of its secret keys.
    type: list
    elements: str
  secret_values:
    description: Further texts to mask.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Read the releases of a namespace
  chartlayers.helm.release_info:
    namespace: "{{ shop_namespace }}"
  register: found

- name: Name those that are not ready
  ansible.builtin.debug:
    msg: "{{ found.releases | rejectattr('health', 'eq', 'ready') | map(attribute='name') }}"
"""

RETURN = r"""
releases:
  description: The releases, by namespace and name. The list is empty if none matches.
  type: list
  elements: dict
  returned: success
  contains:
    name:
      description: The release's name.
      type: str
    namespace:
      description: Its namespace.
      type: str
    revision:
      description: Its latest revision.
      type: int
    status:
      description: Helm's status of that revision.
      type: str
    updated:
      description: When that revision was made.
      type: str
    run:
      description: The id of the run in RV(runs) that made it. Null if no run is recorded on it.
      type: str
      version_added: 1.2.0
    rollback_to:
      description: The revision that it is a rollback to, if it is one.
      type: int
    chart:
      description: The chart's name.
      type: str
    chart_version:
      description: The chart's version.
      type: str
    app_version:
      description: The chart's C(appVersion).
      type: str
    umbrella:
      description: The parent's name, for a release of a split umbrella.
      type: str
    subcharts:
      description: For the parent of a split umbrella, the subcharts that are to have a release.
      type: list
      elements: str
      version_added: 1.2.0
    tests:
      description: V(passed), V(failed), V(unfinished) or V(not run), for the latest revision. Null if it has no tests.
      type: str
      version_added: 1.2.0
    notes:
      description: What the chart's C(NOTES.txt) rendered, masked.
      type: str
    health:
      description: V(ready), V(progressing) or V(failed). Null for an uninstalled release.
      type: str
    unhealthy:
      description: The C(kind), C(namespace), C(name) and C(reason) of each object that is not ready.
      type: list
      elements: dict
    history:
      description:
        - Each stored revision, oldest first.
        - It has C(revision), C(status), C(updated), C(run), C(rollback_to), C(chart), C(chart_version) and
          C(app_version).
      type: list
      elements: dict
    release_values:
      description:
        - The values that were given, masked.
        - They are also under C(values), as in C(kubernetes.core.helm_info).
          A template needs C(['values']) for that.
      type: dict
      version_added: 1.2.0
    drift:
      description: As M(chartlayers.helm.helm_install) returns it. Only a deployed revision is compared.
      type: list
      elements: dict
runs:
  description:
    - The runs that changed these releases, newest first, as the playbook C(history) shows them.
    - A revision that no run is recorded on is an item of its own, with no id and no user.
  type: list
  elements: dict
  returned: success
  version_added: 1.2.0
  contains:
    id:
      description: The id that the task returned as C(run).
      type: str
    type:
      description:
        - V(deployment), V(rollback) for M(chartlayers.helm.release_rollback), or V(undo) if it took a run back.
        - V(by hand) is a revision that Helm or another tool made. V(unrecorded) is one that this collection made before
          it recorded runs.
      type: str
    undoes:
      description: For an undo, the id of the run that it took back.
      type: str
    started:
      description: When the run began to apply its plan, by the API server's clock.
      type: str
    ended:
      description: When it ended. Null if it has not, or if it could not record that.
      type: str
    user:
      description: The user who started Ansible on the controller.
      type: str
    cluster_user:
      description: The cluster's name for that user. Null if the cluster did not say.
      type: str
    host:
      description: The inventory host.
      type: str
    record:
      description: The strings of the option C(record).
      type: dict
    outcome:
      description:
        - V(succeeded), V(failed), V(rolled back), V(running) or V(interrupted).
        - It is V(running or interrupted) if the run has recorded no end, and nothing shows whether it still runs.
        - An item without an id can also have V(unfinished) or V(gates not passed).
      type: str
    changes:
      description:
        - What the run did to each of these releases, with its C(name), C(namespace), C(umbrella) and C(action).
        - C(from_revision) and C(from_chart) say where the release stood before. The revision is 0 for a first install.
        - C(revisions) lists the stored revisions that the run made. C(to_chart) is the chart that the run deployed, and
          C(rollback_to) the target if the last of them is a rollback.
        - C(result) is V(ok), V(failed), V(rolled back), V(gates not passed), V(gates passed later) or V(unfinished).
      type: list
      elements: dict
    failures:
      description: The C(name) and C(namespace) of the first 50 releases that failed, with or without a revision.
      type: list
      elements: dict
    removed:
      description:
        - The C(name) and C(namespace) of the first 50 releases that the run uninstalled.
        - If the run has not ended, these are the releases that it planned to uninstall.
      type: list
      elements: dict
    more_removed:
      description: How many further releases it uninstalled.
      type: int
    missing:
      description:
        - How many of the run's releases are not in RV(runs[].changes). Their revisions are no longer stored, or lie
          outside O(name) and O(namespace). A run that has not ended may also not have started them.
      type: int
"""

from ..module_utils._ansible.entry import run_module
from ..module_utils._ansible.options import BINARY, CLUSTER, POLICY, RELEASE, RUN, Spec
from ..module_utils._ansible.release_report import report_releases

OPTIONS: Spec = {
    "name": {**RELEASE["name"], "required": False},
    "namespace": RELEASE["namespace"],
    "namespace_labels": RELEASE["namespace_labels"],
    "show_secrets": {"type": "bool", "default": False, "no_log": False},
    "secret_keys": RELEASE["secret_keys"],
    "secret_values": RUN["secret_values"],
    "drift_ignore": POLICY["drift_ignore"],
    **BINARY,
    "more_options": {"type": "dict"},
    **CLUSTER,
}


def main() -> None:
    run_module(OPTIONS, lambda task: {"changed": False, **report_releases(task)})


if __name__ == "__main__":
    main()
