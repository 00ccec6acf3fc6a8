"""Turns a request into releases: it reads their inputs, orders them, and finds the orphans."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .._base.errors import Failure, Warn, as_failure, gather
from .._base.threads import in_parallel
from .._explain.misread import refuse_misread_values
from .._helm.client import Helm
from .._helm.store import Store
from .._model import stamp
from .._model.record import Key
from .._model.release import ReleaseSpec
from .._model.request import ChartSource, ReleaseRequest, StackRequest
from .._sources.bundled import bundled_chart, refuse_stale
from .._sources.inputs import read_inputs
from .._sources.sops import refuse_ciphertext
from .._stack.needs import earlier_entries, require_installed_needs, require_unique
from .._stack.ownership import ORPHAN, UNPROVED, prove_ownership
from .._umbrella.layout import Layout
from .._umbrella.pieces import split_releases


@dataclass(frozen=True)
class StackEntry:
    """An entry is one chart of a task. It has one release, those of a split umbrella, or none if it is not selected."""

    request: ReleaseRequest
    split: bool = False
    releases: tuple[ReleaseSpec, ...] = ()
    orphans: tuple[ReleaseSpec, ...] = ()  # of subcharts that are no longer enabled


@dataclass(frozen=True)
class Stack:
    entries: tuple[StackEntry, ...]
    unlisted: tuple[Key, ...]  # the orphans that belong to no entry
    releases: tuple[ReleaseSpec, ...]  # all that are to be planned: the entries', then the orphans that are pruned
    orphans: tuple[Key, ...]  # those that are only reported
    unproved: tuple[Key, ...] = ()  # they carry the stack's name, and may be orphans or another environment's
    undoes: str | None = None  # the id of the run that these releases take back

    @property
    def left_behind(self) -> list[str]:
        return [*(f"{key} {ORPHAN}" for key in self.orphans), *(f"{key} {UNPROVED}" for key in self.unproved)]


def resolve(request: StackRequest, store: Store, helm: Helm, warn: Warn) -> Stack:
    """Fails with every problem that it can find."""
    if len(request.releases) > 1:
        for namespace in {each.key.namespace for each in request.releases}:
            store.in_namespace(namespace)
    steps: list[Callable[[], Any]] = [
        partial(require_unique, [each.key for each in request.releases if each.enabled]),
        partial(earlier_entries, request.releases),
        *(
            partial(_entry, each, store, helm, warn) if each.selected else partial(StackEntry, each)
            for each in request.releases
        ),
    ]
    _, earlier, *entries = gather(steps, in_parallel)
    keys = [release.key for entry in entries for release in entry.releases]
    require_unique(keys)
    require_installed_needs(request.releases, earlier, store)
    wanted = [each for entry in entries for each in entry.releases]
    marks, unlisted, unproved = prove_ownership(request, wanted, store, warn)
    listed = {*keys, *(each.key for each in request.releases)}
    entries = [replace(x, orphans=tuple(each for each in x.orphans if each.key not in listed)) for x in entries]
    pruned, reported = _orphans(request, entries, unlisted)
    for key in reported:
        warn(f"Release {key} {ORPHAN}")
    releases = (*_ordered(entries, earlier, marks), *(replace(each, needs=frozenset(keys)) for each in pruned))
    return Stack(tuple(entries), tuple(each.key for each in unlisted), releases, tuple(reported), tuple(unproved))


def _entry(request: ReleaseRequest, store: Store, helm: Helm, warn: Warn) -> StackEntry:
    try:
        inputs = read_inputs(request.sources, helm) if request.present else None
        if inputs:
            for layer in inputs.values.layers:
                refuse_ciphertext(layer)
            refuse_misread_values(inputs.chart, inputs.values, request.policy.ignore_findings, helm)
            _refuse_stale_bundle(request.sources.chart, helm)
        layout = Layout(request, inputs, store, helm, warn)
        if not layout.is_split():
            return StackEntry(request, False, (ReleaseSpec(request.key, request.policy, inputs),))
        if inputs and request.policy.reuse.applies(bool(inputs.values.readings[-1])):
            raise Failure(
                "A split umbrella cannot reuse values, since each release stores its own. Give all in layers."
            )
        return StackEntry(request, True, *split_releases(layout, store, helm))
    except Exception as error:
        raise Failure(f"Release {request.key}: {as_failure(error)}") from None


def _refuse_stale_bundle(source: ChartSource, helm: Helm) -> None:
    if source.bundle and source.reference:
        refuse_stale(source, bundled_chart(source, source.bundle, helm), helm)


def _orphans(
    request: StackRequest, entries: Sequence[StackEntry], unlisted: Sequence[ReleaseSpec]
) -> tuple[list[ReleaseSpec], list[Key]]:
    """Returns the orphans that are pruned, and those that are only reported."""
    wanted = [(each, request.prune, "the stack no longer lists it") for each in unlisted]
    for entry in entries:
        prune = request.prune or entry.request.split.prune
        wanted += [
            (each, prune and stamp.UMBRELLA in each.marks, "its subchart is no longer enabled")
            for each in entry.orphans
        ]
    # A run that works on a part of the stack cannot tell whether the rest still needs the orphans.
    whole = request.only is None and all(each.split.only is None for each in request.releases)
    # The entry that asked to protect an orphan's data may be the very one that was dropped, so any entry's word counts.
    policies = [policy for each in request.releases for policy in (each.policy, *each.split.policies.values())]
    protected = any(policy.protect_data for policy in policies)
    pruned, reported = [], []
    for each, prune, reason in wanted:
        if prune and whole:
            policy = replace(each.policy, protect_data=each.policy.protect_data or protected)
            pruned.append(replace(each, policy=policy, prune_reason=reason))
        else:
            reported.append(each.key)
    return pruned, reported


def _ordered(
    entries: list[StackEntry], earlier: Mapping[Key, set[Key]], marks: Mapping[Key, Mapping[str, str]]
) -> Iterator[ReleaseSpec]:
    keys = {entry.request.key: [each.key for each in entry.releases] for entry in entries if entry.releases}
    is_partial = not all(entry.request.present and entry.releases for entry in entries)
    for entry in entries:
        needs = {key for other in earlier[entry.request.key] for key in keys.get(other, ())}
        for each in entry.releases:
            all_marks = {**each.marks, **marks.get(each.key, {})}
            yield replace(each, needs=each.needs | needs, marks=all_marks, is_of_a_partial_stack=is_partial)
