"""Compares a stored revision with two renders of a chart. Whatever the two disagree on is random, and says nothing."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from .._model.manifest import Object, dig, name_of

_Address = tuple[str, str, str, str]


def same_but_for_chance(first: Iterable[Object], second: Iterable[Object], stored: Iterable[Object]) -> bool:
    one, two, old = map(_by_address, (first, second, stored))
    fixed = one.keys() & two.keys()
    # Of the objects with random names, only the number of each kind can be compared.
    new_kinds, old_kinds = (Counter(each[:2] for each in side.keys() - fixed) for side in (one, old))
    return new_kinds == old_kinds and all(_same(one[each], two[each], old.get(each)) for each in fixed)


def _by_address(objects: Iterable[Object]) -> dict[_Address, list[Object]]:
    found = defaultdict(list)
    for item in objects:
        namespace = str(dig(item, "metadata", "namespace") or "")
        found[str(item.get("apiVersion")), str(item.get("kind")), namespace, name_of(item)].append(item)
    return dict(found)


def _same(first: Any, second: Any, stored: Any) -> bool:
    if first == second:
        return bool(first == stored)
    if all(isinstance(each, str) and "\n" in each for each in (first, second, stored)):
        return _same(first.splitlines(), second.splitlines(), stored.splitlines())
    if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
        if not isinstance(stored, dict) or stored.keys() != first.keys():
            return False
        return all(_same(first[key], second[key], stored[key]) for key in first)
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        return isinstance(stored, list) and len(stored) == len(first) and all(map(_same, first, second, stored))
    return True
