"""Takes out of a reused list what the layers are about to add, so that a second run gives the same list."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from itertools import takewhile
from typing import Any

from .._model.edits import identity, name_of
from .._model.merge import KeyPath


def without_additions(old: Any, added: Any, lists: Container[KeyPath], path: KeyPath = ()) -> Any:
    """`added` is what the layers give with nothing below them, and `lists` are the paths of its edited lists."""
    if isinstance(old, dict) and isinstance(added, dict):
        return {key: without_additions(item, added.get(key), lists, (*path, key)) for key, item in old.items()}
    if not (isinstance(old, list) and path in lists):
        return old
    indexes = {name: index for index, entry in enumerate(added) if (name := name_of(entry)) is not None}

    def inner(entry: Any) -> Any:
        index = indexes.get(name_of(entry))
        return entry if index is None else without_additions(entry, added[index], lists, (*path, str(index)))

    return list(map(inner, _without_entries(old, added)))


def _without_entries(old: list[Any], added: list[Any]) -> list[Any]:
    """An earlier run left its entries at the end. Elsewhere they count only if all are there.

    Otherwise adding `--set b` to a list that has `--set a` would lose a `--set`.
    """
    rest, missing = list(old), Counter[Any]()
    last = identity(rest[-1]) if rest else None
    for entry in reversed(added):
        if identity(entry) == last:
            rest.pop()
            last = identity(rest[-1]) if rest else None
        elif name_of(entry) is None:
            missing[identity(entry)] += 1
    has_new_unnamed = bool(missing - Counter(map(identity, rest)))
    if has_new_unnamed or set(map(name_of, added)) - {None, *map(name_of, old)}:
        # The entries with a name are merged where they stand, so that the new entries come after them.
        rest += takewhile(lambda entry: name_of(entry) is not None, old[len(rest) :])
    if has_new_unnamed:
        return rest
    kept = []
    for entry in reversed(rest):
        if missing[identity(entry)]:
            missing[identity(entry)] -= 1
        else:
            kept.append(entry)
    return kept[::-1]
