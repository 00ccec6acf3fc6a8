"""How layers combine: maps merge, everything else replaces, and nulls stay for Helm to act on."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

KeyPath = tuple[str, ...]


def merge(layers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Lowest first. Every map outside a list is new, so the caller may change it."""
    merged: dict[str, Any] = {}
    for layer in layers:
        _lay(merged, layer)
    return merged


def _lay(base: dict[str, Any], layer: Mapping[str, Any]) -> None:
    for key, value in layer.items():
        if isinstance(value, Mapping):
            if not isinstance(base.get(key), dict):
                base[key] = {}
            _lay(base[key], value)
        else:
            base[key] = value


def scalars(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Yields every scalar with its path. An index stands in the path as text."""
    if isinstance(value, (Mapping, list)):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from scalars(item, (*path, str(key)))
    else:
        yield path, value


def with_scalars(value: Any, change: Callable[[KeyPath, Any], Any], path: KeyPath = ()) -> Any:
    """Returns a copy with what `change` makes of each scalar. It is given the same paths as `scalars` yields."""
    if isinstance(value, dict):
        return {key: with_scalars(item, change, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [with_scalars(item, change, (*path, str(index))) for index, item in enumerate(value)]
    return change(path, value)


def matches_key(patterns: Iterable[str], key: str) -> bool:
    """Say whether a pattern names the dotted key or one above it. A star is any text, and `a[0]` is `a.0`."""
    dotted = (re.sub(r"\[(\d+|\*)\]", r".\1", each).replace("[", "[[]").replace("?", "[?]") for each in patterns)
    return any(fnmatchcase(f"{key}.", f"{each}.*") for each in dotted)


def digest(value: Any) -> str:
    """Independent of key order, and short enough for a label."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:32]
