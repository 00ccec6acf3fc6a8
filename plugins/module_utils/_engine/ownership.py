"""Which releases a named stack owns."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .._cluster.cluster import unless_forbidden
from .._errors import Failure
from .._records import stamp
from .._records.record import Key, Record
from .._values.merge import digest
from .context import Context
from .prepare import Entry


def mark_and_find_strays(name: str, entries: Sequence[Entry], context: Context) -> list[Key]:
    """Marks the entries' releases as the stack's, and returns the releases that it owns but no longer lists.

    The name alone does not prove ownership: staging and production may use the same one, in other namespaces. So the
    releases also share a lineage, which the stack takes from those in its present namespaces.
    """
    if not re.fullmatch("[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?", name):
        raise Failure(f'The stack name "{name}" is not a valid label. Use at most 63 letters, digits, - _ and dots.')
    namespaces = {entry.key.namespace for entry in entries}
    namesakes = _latest_labelled(name, namespaces, context)
    lineages = {each.labels.get(stamp.LINEAGE, "") for each in namesakes if each.key.namespace in namespaces}
    marks = {stamp.STACK: name, stamp.LINEAGE: min(lineages, default=digest(sorted(namespaces)))}
    for release in (release for entry in entries for release in entry.releases if release.content):
        release.marks.update(marks)
        current = context.store.history(release.key).current
        if current and current.labels.get(stamp.STACK, name) != name:
            context.bench.warn(f'Release {release.key} moves from stack "{current.labels[stamp.STACK]}" to "{name}".')
    if namesakes and not entries:
        context.bench.warn(f'Stack "{name}" lists no releases, so it cannot tell which are its own. Use state: absent.')
    listed = {entry.key for entry in entries} | {release.key for entry in entries for release in entry.releases}
    return sorted(
        each.key
        for each in namesakes
        if each.labels.get(stamp.LINEAGE, "") in lineages
        and each.key not in listed
        and Key(each.key.namespace, each.labels.get(stamp.UMBRELLA, "")) not in listed
    )


def _latest_labelled(name: str, namespaces: set[str], context: Context) -> list[Record]:
    found = None
    with unless_forbidden():
        found = context.store.labelled(stamp.STACK, name)
    if found is None:
        found = [record for namespace in namespaces for record in context.store.labelled(stamp.STACK, name, namespace)]
    # An old, failed revision may still carry the label of a stack that the release has left.
    currents = (context.store.history(key).current for key in {record.key for record in found})
    return [record for record in currents if record and record.labels.get(stamp.STACK) == name]
