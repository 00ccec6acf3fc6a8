"""Names the keys in which two lists of layers differ, without the chart that their edits need."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from .._model.edit_keys import REPLACE, is_edit, keys_in_order
from .._model.merge import KeyPath, digest


class _Setting(NamedTuple):
    sign: str
    value: Any


def changed_keys(
    old: Iterable[Mapping[str, Any]], new: Iterable[Mapping[str, Any]], path: KeyPath = ()
) -> Iterator[str]:
    """A list is one value, and so is a map that only one side has."""
    before, after = _settings(old), _settings(new)
    for name in sorted({*before, *after}):
        was, now, key = before.get(name, []), after.get(name, []), (*path, name)
        if not (was and now):
            yield f"{'added' if now else 'removed'}: {'.'.join(key)}"
        elif _is_a_map(was) and _is_a_map(now) and was[0].sign == now[0].sign:
            yield from changed_keys((each.value for each in was), (each.value for each in now), key)
        elif digest(was) != digest(now):  # in Python, 1 equals true
            yield f"changed: {'.'.join(key)}"


def _settings(layers: Iterable[Mapping[str, Any]]) -> dict[str, list[_Setting]]:
    """Returns what the layers say of each key, lowest first, from the last one that replaces its value."""
    found: dict[str, list[_Setting]] = {}
    for layer in layers:
        edits = {key for key in layer if is_edit(key, layer[key], found)}
        for key, name, sign in keys_in_order(layer, edits):
            lower = found.setdefault(name, [])
            merges = isinstance(layer[key], Mapping) and any(isinstance(each.value, Mapping) for each in lower[:1])
            if sign == REPLACE or not (sign or merges):
                lower.clear()
            lower.append(_Setting(sign, layer[key]))
    return found


def _is_a_map(settings: list[_Setting]) -> bool:
    return all(each.sign in ("", REPLACE) and isinstance(each.value, Mapping) for each in settings)
