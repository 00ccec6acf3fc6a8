#!/usr/bin/python
"""Finds the pins, or the newer versions, of the charts that a host's releases download."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _lock
short_description: Private to the playbooks lock and outdated
description:
  - Follows each release to the charts that a deployment would download. It needs no cluster.
  - Do not use it in a playbook. It may change in any release.
version_added: 1.2.0
extends_documentation_fragment:
  - chartlayers.helm.options
  - chartlayers.helm.options.entries
options:
  question:
    description: Whether to find the newest pins, to check those of another host, or to list newer versions.
    type: str
    choices: [resolve, promote, outdated]
    required: true
  only:
    description: The selectors of the entries to look at.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Pin the charts of every host
  ansible.builtin.import_playbook: chartlayers.helm.lock
"""

from collections import Counter
from functools import partial
from typing import Any

from ..module_utils._ansible.entry import Task, run_module
from ..module_utils._ansible.extra_args import absorb_extra_args
from ..module_utils._ansible.nested import stack_entry
from ..module_utils._ansible.options import BINARY, Spec
from ..module_utils._ansible.requests import sources_of
from ..module_utils._ansible.selection import selected
from ..module_utils._base.errors import Failure, gather
from ..module_utils._base.threads import in_parallel
from ..module_utils._model.release import checked_key
from ..module_utils._sources.locking import promoted_pins, resolved_pins, versions_of

OPTIONS: Spec = {
    "question": {"type": "str", "choices": ["resolve", "promote", "outdated"], "required": True},
    "releases": {"type": "list", "elements": "dict", "required": True},
    "defaults": {"type": "dict"},
    "only": {"type": "list", "elements": "str"},
    **BINARY,
}
_AT_ONCE = 8  # the work is mostly waiting for servers


def answer(task: Task) -> dict[str, Any]:
    """The result has every release. One that is not selected, or is to be absent, has only its names."""
    given, defaults = task.options["releases"], task.options["defaults"] or {}
    checked = gather(partial(stack_entry, each, defaults, f'Release "{each.get("name")}"') for each in given)
    entries = list(map(absorb_extra_args, checked))
    keys = [checked_key(each["namespace"] or "default", each["name"]) for each in entries]
    chosen, count = selected(list(zip(keys, entries)), task.options["only"]), Counter(key.name for key in set(keys))

    def report(index: int) -> dict[str, Any]:
        key, entry = keys[index], entries[index]
        names = {**key._asdict(), "key": key.name if count[key.name] == 1 else str(key)}
        if not chosen[index] or entry["state"] == "absent":
            return names
        try:
            return {**names, **_about(entry, task)}
        except Failure as failure:
            return {**names, "error": str(failure)}

    return {"changed": False, "releases": in_parallel(report, range(len(entries)), _AT_ONCE)}


def _about(entry: dict[str, Any], task: Task) -> dict[str, Any]:
    source = sources_of(entry).chart
    if task.options["question"] == "outdated":
        return {"versions": [each._asdict() for each in versions_of(source, task.helm)]}
    if task.options["question"] == "promote" and source.lock:
        return {"pins": promoted_pins(source, source.lock, task.helm).document()}
    return {"pins": resolved_pins(source, task.helm).document()}


def main() -> None:
    run_module(OPTIONS, answer)


if __name__ == "__main__":
    main()
