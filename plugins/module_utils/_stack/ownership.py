"""Proves which releases a named stack owns.

The name alone proves nothing, since staging and production may share it, and namespaces and releases too. So the
releases of one stack also carry one lineage, which a run inherits only if nothing suggests another environment.
Even an instance that the user gave may be that of several environments, which only their namespaces tell apart.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

from .._base.errors import Failure, Warn
from .._helm.store import Store
from .._kube.cluster import unless_forbidden
from .._model import stamp
from .._model.manifest import dig
from .._model.merge import digest
from .._model.record import Key, Record
from .._model.release import ReleaseSpec
from .._model.request import StackRequest

Labels = Mapping[str, str]
_WITH_ANYONE = "true"
ORPHAN = "is installed but no longer wanted. Remove it with prune or state: absent."
UNPROVED = (
    "has this stack's name, but nothing proves that it is this environment's. If it is unwanted, list it once with "
    "state: absent. If it is another environment's, give each environment its own instance."
)


class Ownership(NamedTuple):
    marks: dict[str, str]  # for the listed releases; `shared_mark` adds to them
    unlisted: list[Key]  # the stack's own releases that it no longer lists
    unproved: list[Key]  # those that it does not list, and that may be its own or another environment's


def find_ownership(
    name: str,
    instance: str | None,
    listed: Collection[Key],
    found: Mapping[Key, Labels],
    declared: bool = False,
    chart_of: Callable[[Key], str | None] = lambda _key: None,
) -> Ownership:
    """Decides from the labels of all releases that carry the stack's name, and does no I/O.

    An instance that is not `declared` is the host's name, and one host may deploy many environments.
    """
    namespaces, own = {key.namespace for key in listed}, digest(instance) if instance else None
    lineages: dict[str, set[Key]] = defaultdict(set)
    for key, labels in found.items():
        lineages[labels.get(stamp.LINEAGE, "")].add(key)

    def is_listed(key: Key) -> bool:
        return _is_among(key, found[key], listed)

    def replaces_a_part(lineage: str) -> bool:
        """Another environment of one playbook may share a release too, but it has the same names or charts again."""
        keys = lineages[lineage]
        if not (declared and lineage in linked and all(stamp.DECLARED in found[key] for key in keys)):
            return False
        dropped, added = [key for key in keys if not is_listed(key)], [key for key in listed if key not in keys]
        old, new = ({chart_of(key) for key in each} for each in (dropped, added))
        return None not in old | new and not old & new and not {x.name for x in dropped} & {x.name for x in added}

    def fits(lineage: str) -> bool:
        theirs = {key.namespace for key in lineages[lineage]}
        if any(found[key].get(stamp.INSTANCE, own) != own for key in lineages[lineage]):
            return False
        if theirs <= namespaces:
            return lineage in linked or theirs == namespaces
        if not namespaces <= theirs:
            return replaces_a_part(lineage)
        # Version 1.0.0 joined environments that shared a namespace. A lineage that never grew is free of that.
        pure = lineage == digest(sorted(theirs)) or any(stamp.PROVED in found[key] for key in lineages[lineage])
        return lineage in linked and pure

    linked = [lineage for lineage, keys in lineages.items() if any(map(is_listed, keys))]
    fitting = list(filter(fits, linked or lineages))
    if len(fitting) > 1:
        fitting = sorted(lineage for lineage in fitting if all(map(is_listed, lineages[lineage])))
    first = digest(sorted(namespaces))
    fresh = (digest([first, number]) if number else first for number in count())
    lineage = fitting[0] if fitting else next(each for each in fresh if each not in lineages)
    marks = {stamp.STACK: name, stamp.LINEAGE: lineage}
    marks.update({stamp.INSTANCE: own} if own else {})
    marks.update({stamp.DECLARED: "true"} if declared else {})
    marks.update({stamp.PROVED: "true"} if lineage != first else {})
    unlisted = {key for key in lineages.get(lineage, ()) if not is_listed(key)}
    shared = {key for key in unlisted if found[key].get(stamp.SHARED) in (_WITH_ANYONE, *lineages)}
    others = {key for key in found if not is_listed(key)} - unlisted
    others = {
        x for x in others if found[x].get(stamp.LINEAGE, "") in linked or found[x].get(stamp.INSTANCE, own) == own
    }
    return Ownership(marks, sorted(unlisted - shared), sorted({*shared, *others}))


def with_new_instance(
    found: Mapping[Key, Labels], host: str, instance: str, listed: Collection[Key]
) -> dict[Key, Labels]:
    """Returns the labels as if a host's stack had always had the instance, if it lists exactly the same releases."""
    for lineage in {labels.get(stamp.LINEAGE) for labels in found.values()}:
        own = {key: labels for key, labels in found.items() if labels.get(stamp.LINEAGE) == lineage}
        same = all(_is_among(key, labels, listed) for key, labels in own.items()) and set(listed) <= own.keys()
        if same and all(labels.get(stamp.INSTANCE) == digest(host) for labels in own.values()):
            return {**found, **{key: {**labels, stamp.INSTANCE: digest(instance)} for key, labels in own.items()}}
    return dict(found)


def _is_among(key: Key, labels: Labels, entries: Collection[Key]) -> bool:
    return key in entries or Key(key.namespace, labels.get(stamp.UMBRELLA, "")) in entries


def shared_mark(before: Labels, marks: Labels) -> dict[str, str]:
    """Returns the mark that keeps a stack from pruning a release which another stack may still list.

    A namesake of another lineage may be this very stack before it moved. It counts only while it has releases.
    """
    sharers = {before.get(stamp.SHARED), before.get(stamp.LINEAGE)} - {None, marks[stamp.LINEAGE]}
    foreign = any(before.get(name, marks.get(name)) != marks.get(name) for name in (stamp.STACK, stamp.INSTANCE))
    if foreign or len(sharers) > 1:
        return {stamp.SHARED: _WITH_ANYONE}
    return {stamp.SHARED: str(sharers.pop())} if sharers else {}


def prove_ownership(
    request: StackRequest, releases: Sequence[ReleaseSpec], store: Store, warn: Warn
) -> tuple[dict[Key, Labels], list[ReleaseSpec], list[Key]]:
    """Returns the wanted releases' marks; as absent ones, those that it owns but no longer lists; and the unproved."""
    name = request.name
    if not name:
        if request.prune:
            raise Failure("prune needs name, since only a named stack knows which releases it owns. Set name.")
        return {}, [], []
    if not re.fullmatch("[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?", name):
        raise Failure(f'The stack name "{name}" is not a valid label. Use at most 63 letters, digits, - _ and dots.')
    # A disabled entry may well name another environment's release, so it proves nothing. It only keeps its own.
    listed = {each.key for each in request.releases if each.enabled} | {each.key for each in releases}
    disabled = {each.key for each in request.releases if not each.enabled} - listed
    found = _marks_by_release(name, {key.namespace for key in listed}, store)
    if request.instance and request.host:
        found = with_new_instance(found, request.host, request.instance, listed)
    chart_of = partial(_chart_name, releases, store)
    ownership = find_ownership(name, request.instance or request.host, listed, found, bool(request.instance), chart_of)
    unlisted, unproved = (
        [key for key in keys if not _is_among(key, found[key], disabled)]
        for keys in (ownership.unlisted, ownership.unproved)
    )
    for key in _left_by_disabled(unlisted, found, disabled):
        unlisted.remove(key)
        warn(f"Release {key} is left alone, since its entry is disabled, although that names another namespace.")
    marks: dict[Key, Labels] = {}
    for key in (release.key for release in releases if release.inputs):
        before = found.get(key) or (store.history(key).marks if store.history(key).current else {})
        marks[key] = {**ownership.marks, **shared_mark(before, ownership.marks)}
        if before.get(stamp.STACK, name) != name:
            warn(f'Release {key} moves from stack "{before[stamp.STACK]}" to "{name}". Neither will prune it.')
    if found and not request.releases:
        warn(f'Stack "{name}" lists no releases, so it cannot tell which are its own. Use state: absent.')
    if unproved and request.prune:
        warn(f'Stack "{name}" leaves {", ".join(map(str, unproved))} alone. Each {UNPROVED}')
    return marks, [ReleaseSpec(key, request.prune_policy, None, found[key]) for key in unlisted], unproved


def _left_by_disabled(keys: Sequence[Key], found: Mapping[Key, Labels], disabled: Collection[Key]) -> list[Key]:
    """A disabled entry whose namespace has changed has not moved yet. So its release is the one with its name."""

    def entry_of(key: Key) -> Key:
        return Key(key.namespace, found[key].get(stamp.UMBRELLA, key.name))

    installed = {*found, *map(entry_of, found)}
    names = {each.name for each in disabled if each not in installed}
    return [key for key in keys if key.name in names or entry_of(key).name in names]


def _chart_name(releases: Sequence[ReleaseSpec], store: Store, key: Key) -> str | None:
    """Returns None if that is unknown, as for a release that `only` leaves out, or for a part of a split umbrella."""
    if inputs := next((each.inputs for each in releases if each.key == key), None):
        return inputs.chart.name
    record = store.history(key).current
    return dig(record.payload, "chart", "metadata", "name") if record and stamp.UMBRELLA not in record.labels else None


def labelled_records(name: str, namespaces: set[str], store: Store) -> list[Record]:
    """Returns the recent revisions with the stack's name: from all namespaces if we may list them, or from these."""
    with unless_forbidden():
        return store.labelled(stamp.STACK, name)
    return [record for namespace in namespaces for record in store.labelled(stamp.STACK, name, namespace)]


def _marks_by_release(name: str, namespaces: set[str], store: Store) -> dict[Key, Labels]:
    found = labelled_records(name, namespaces, store)
    # An old, failed revision may still carry the label of a stack that the release has left.
    histories = {record.key: store.history(record.key) for record in found}
    return {key: each.marks for key, each in histories.items() if each.current and each.marks.get(stamp.STACK) == name}
