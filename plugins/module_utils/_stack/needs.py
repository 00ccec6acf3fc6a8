"""Reads the names in `needs`, and works out which entry of a stack comes before which."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter

from .._base.errors import Failure, gather
from .._helm.store import Store
from .._model.record import Key
from .._model.request import ReleaseRequest

_Names = Mapping[str, list[ReleaseRequest]]


def require_unique(keys: Iterable[Key]) -> None:
    seen: set[Key] = set()
    for key in keys:
        if key in seen:
            raise Failure(f"Release {key} is in the stack twice. Rename one, or put it in another namespace.")
        seen.add(key)


def earlier_entries(requests: Sequence[ReleaseRequest]) -> Mapping[Key, set[Key]]:
    """Entries go in the order of their needs, however indirect, and leave in the reverse.

    One that needs an absent entry waits for its removal.
    """
    enabled = {each.key for each in requests if each.enabled}
    requests = [each for each in requests if each.enabled or each.key not in enabled]
    names = _by_name(requests)
    edges = [(each, name) for each in requests for name in each.needs if each.enabled or name in names]
    needs: dict[Key, set[Key]] = {each.key: set() for each in requests}
    for (each, _), need in zip(edges, gather(partial(_need, *edge, names) for edge in edges)):
        needs[each.key].add(need)
    try:
        for key in list(TopologicalSorter(needs).static_order()):
            needs[key] = needs[key].union(*(needs[need] for need in needs[key]))
    except CycleError as error:
        cycle = " needs ".join(key.name for key in reversed(error.args[1]))
        raise Failure(f"The stack has a cycle: {cycle}. Remove one of these needs.") from None
    absent = {each.key for each in requests if each.enabled and not each.present}
    earlier = {key: set() if key in absent else needs[key] for key in needs}
    for key in absent:
        for need in needs[key] & absent:
            earlier[need].add(key)
    return earlier


def require_installed_needs(requests: Sequence[ReleaseRequest], earlier: Mapping[Key, set[Key]], store: Store) -> None:
    """`only` takes the other releases as done, which cannot be true of one that was never installed."""
    left_out = {each.key for each in requests if each.enabled and each.present and not each.selected}
    selected = [each.key for each in requests if each.selected and each.present]
    gather(partial(require_installed, key, earlier[key] & left_out, store) for key in selected)


def require_installed(key: Key, left_out: Iterable[Key], store: Store) -> None:
    missing = [str(need) for need in sorted(left_out) if store.history(need).needs_install]
    if missing:
        raise Failure(
            f"Release {key} needs {', '.join(missing)}, which only leaves out and which is not installed. "
            "Add that to only (app_only in the role), or run without only."
        )


def _by_name(requests: Sequence[ReleaseRequest]) -> _Names:
    names = defaultdict(list)
    for each in requests:
        for name in (each.key.name, str(each.key)):
            names[name].append(each)
    return names


def _named(name: str, option: str, names: _Names) -> list[ReleaseRequest]:
    if name not in names:
        known = ", ".join(name for name in names if "/" not in name)
        raise Failure(f'{option} names "{name}", which is not in the stack. Its releases are: {known}.')
    return names[name]


def _need(request: ReleaseRequest, name: str, names: _Names) -> Key:
    """A bare name means the release in the entry's own namespace, if there is one."""
    option = f"needs of {request.key}"
    others = [each for each in _named(name, option, names) if each is not request] or [request]
    found = [each for each in others if each.key.namespace == request.key.namespace] or others
    if len({each.key for each in found}) > 1:
        raise Failure(f'{option} names "{name}", which is in several namespaces. Write namespace/name.')
    return found[0].key
