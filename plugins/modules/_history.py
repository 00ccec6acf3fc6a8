#!/usr/bin/python
"""Reads the runs that changed a host's releases."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _history
short_description: Private to the playbook history
description:
  - Reads the runs of a release, a split umbrella or a stack from Helm's records. It needs no chart.
  - Do not use it in a playbook. It may change in any release.
version_added: 1.2.0
extends_documentation_fragment:
  - chartlayers.helm.options
  - chartlayers.helm.options.entries
  - chartlayers.helm.options.cluster
options:
  name:
    description: The stack's name, if the releases are those of a stack.
    type: str
  instance:
    description: The stack's instance.
    type: str
"""

EXAMPLES = r"""
- name: Show the runs on every host
  ansible.builtin.import_playbook: chartlayers.helm.history
"""

from collections.abc import Collection
from typing import Any

from ..module_utils._ansible.controller import notes_in
from ..module_utils._ansible.entry import Task, run_module
from ..module_utils._ansible.nested import stack_entries
from ..module_utils._ansible.options import BINARY, CLUSTER, Spec
from ..module_utils._ansible.requests import release_requests
from ..module_utils._ansible.run_report import run_report
from ..module_utils._helm.store import Store
from ..module_utils._model.record import Key
from ..module_utils._runs.past import PastRun
from ..module_utils._runs.read import read_runs
from ..module_utils._runs.scope import Scope, stack_keys

OPTIONS: Spec = {
    "releases": {"type": "list", "elements": "dict", "required": True},
    "defaults": {"type": "dict"},
    "name": {"type": "str"},
    "instance": {"type": "str"},
    **BINARY,
    **CLUSTER,
}


def read_history(task: Task) -> dict[str, Any]:
    options, host = task.options, notes_in(task.options).get("host")
    entries = stack_entries(options["releases"], options["defaults"] or {})
    with task.connect() as cluster:
        store = Store(cluster)
        requests = release_requests(entries, cluster.kubeconfig.namespace, (), (), task.helm.files)
        scope = Scope([each.key for each in requests if each.enabled], [])
        if options["name"]:
            scope = stack_keys(options["name"], options["instance"], host, scope.own, store)
        past = read_runs(scope.own, cluster, store)
    return {
        "changed": False,
        "destination": str(cluster.kubeconfig.destination),
        "runs": [_own_part(each, past.own, host) for each in past.runs],
        "unproved": [key._asdict() for key in scope.unproved],
    }


def _own_part(run: PastRun, own: Collection[Key], host: str | None) -> dict[str, Any]:
    """Another environment may share a release with this one. What else its run did is not this host's history."""
    report = run_report(run)
    if report["host"] == host or all(each.key in own for each in run.changes):
        return report
    parts = {x: [each for each in report[x] if _key(each) in own] for x in ("changes", "failures", "removed")}
    return {**report, **parts, "more_removed": 0, "missing": 0}


def _key(release: dict[str, Any]) -> Key:
    return Key(release["namespace"], release["name"])


def main() -> None:
    run_module(OPTIONS, read_history)


if __name__ == "__main__":
    main()
