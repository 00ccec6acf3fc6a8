"""Turns the entries of a task into releases, each with all that must come before it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

from .._errors import Failure, as_failure, gather
from .._helm.extra_args import absorb_extra_args
from .._records.record import Key
from .._system.workbench import in_parallel
from .._values.layers import rounded_integers
from .context import Context
from .inputs import Inputs, read_inputs, refuse_vault
from .layout import is_split, split_releases
from .release import Content, Policy, Release, checked_key


@dataclass(eq=False)
class Entry:
    """One chart of a task: a release, or the releases of a split umbrella."""

    key: Key
    options: Mapping[str, Any]
    selected: bool = True
    split: bool = False
    releases: list[Release] = field(default_factory=list)
    leftovers: list[Release] = field(default_factory=list)  # of subcharts that are no longer enabled

    @property
    def present(self) -> bool:
        return bool(self.options["state"] == "present")


def prepare(given: Sequence[Mapping[str, Any]], only: Sequence[str] | None, context: Context) -> list[Entry]:
    """Fails with every problem that it can find."""
    entries = gather(partial(_entry, options, context) for options in given)
    for namespace in {entry.key.namespace for entry in entries} if len(entries) > 1 else ():
        context.store.survey(namespace)
    by_name: dict[str, list[Entry]] = {}
    for entry in entries:
        for name in (entry.key.name, str(entry.key)):
            by_name.setdefault(name, []).append(entry)
    if only is not None:
        chosen = {entry for found in gather(partial(_named, name, "only", by_name) for name in only) for entry in found}
        for entry in entries:
            entry.selected = entry in chosen
    steps: list[Callable[[], Any]] = [
        partial(_ancestors, entries, by_name),
        partial(_require_unique, [entry.key for entry in entries]),
        *(partial(_fill, entry, context) for entry in entries if entry.selected),
    ]
    needs, *_ = gather(steps, in_parallel)
    _require_unique([release.key for entry in entries for release in entry.releases])
    _link(needs)
    return entries


def _entry(given: Mapping[str, Any], context: Context) -> Entry:
    options = absorb_extra_args(given)
    namespace = options["namespace"] or context.cluster.kubeconfig.default_namespace()
    return Entry(checked_key(namespace, options["name"]), options)


def _fill(entry: Entry, context: Context) -> None:
    try:
        policy = Policy.of(entry.options, entry.key.namespace)
        inputs = _inputs(entry, context) if entry.present else None
        entry.split = is_split(entry.key, entry.options, inputs, context)
        if entry.split:
            entry.releases, entry.leftovers = split_releases(entry.key, entry.options, inputs, context)
        else:
            content = Content(inputs.chart, inputs.values, inputs.chart) if inputs else None
            entry.releases = [Release(entry.key, policy, content)]
    except Exception as error:
        raise Failure(f"Release {entry.key}: {as_failure(error)}") from None


def _inputs(entry: Entry, context: Context) -> Inputs:
    inputs = read_inputs(entry.options, context.bench)
    for layer in inputs.values.layers:
        refuse_vault(layer)
    for warning in rounded_integers(inputs.values.readings[-1]):
        context.bench.warn(f"Release {entry.key}: {warning}")
    return inputs


def _require_unique(keys: list[Key]) -> None:
    seen: set[Key] = set()
    for key in keys:
        if key in seen:
            raise Failure(f"Release {key} is in the stack twice. Rename one, or put it in another namespace.")
        seen.add(key)


def _named(name: str, option: str, by_name: Mapping[str, list[Entry]]) -> list[Entry]:
    if name not in by_name:
        known = ", ".join(name for name in by_name if "/" not in name)
        raise Failure(f'{option} names "{name}", which is not in the stack. Its releases are: {known}.')
    return by_name[name]


def _need(entry: Entry, name: str, by_name: Mapping[str, list[Entry]]) -> Entry:
    """A bare name means the release in the entry's own namespace, if there is one."""
    option = f"needs of {entry.key}"
    others = [each for each in _named(name, option, by_name) if each is not entry] or [entry]
    found = [each for each in others if each.key.namespace == entry.key.namespace] or others
    if len({each.key for each in found}) > 1:
        raise Failure(f'{option} names "{name}", which is in several namespaces. Write namespace/name.')
    if entry.present and not found[0].present:
        raise Failure(f'{option} names "{name}", which is to be absent. Remove it from needs.')
    return found[0]


def _ancestors(entries: list[Entry], by_name: Mapping[str, list[Entry]]) -> dict[Entry, set[Entry]]:
    edges = [(entry, name) for entry in entries for name in entry.options.get("needs") or ()]
    needs: dict[Entry, set[Entry]] = {entry: set() for entry in entries}
    for (entry, _), need in zip(edges, gather(partial(_need, *edge, by_name) for edge in edges)):
        needs[entry].add(need)
    try:
        for entry in list(TopologicalSorter(needs).static_order()):
            needs[entry] = needs[entry].union(*(needs[need] for need in needs[entry]))
    except CycleError as error:
        cycle = " needs ".join(entry.key.name for entry in reversed(error.args[1]))
        raise Failure(f"The stack has a cycle: {cycle}. Remove one of these needs.") from None
    return needs


def _link(needs: Mapping[Entry, set[Entry]]) -> None:
    """Releases go in the order of their needs, and leave in the reverse."""
    for entry, ancestors in needs.items():
        for ancestor in ancestors:
            if entry.present or not ancestor.present:
                first, then = (ancestor, entry) if entry.present else (entry, ancestor)
                for release in then.releases:
                    release.needs.update(first.releases)
