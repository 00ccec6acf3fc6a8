"""Finds edits whose value has the wrong type. With nothing below to edit, the chart would get the key with its sign."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from .._base.yaml.reader import Mark, mark_of, walk
from .._model.edit_keys import ADD, REPLACE, is_edit, split_key
from .._model.edits import name_of
from .._model.layers import REUSED, Values
from .._model.merge import KeyPath
from .._model.places import Place
from .finding import Finding

_NAME_OF_A_VALUE = re.compile(r"[a-z]\w{2,}")  # a grade such as A+, or a prefix with dots, is meant as it is
_ADVICE = {
    REPLACE: "= takes a map. Remove the = to set a single value.",
    **dict.fromkeys("+-", 'The sign takes a list. Write "- " before each entry.'),
}


def failed_edits(values: Values, defaults: Place) -> Iterator[Finding]:
    layers = [layer.as_written for layer in values.layers]
    found = [(layer, *each) for layer in layers for part in layer.parts(4) for each in _mistyped(part, ())]
    if not found:
        return
    # The user has said that these are plain keys.
    plain = {
        address[-1]
        for layer in layers
        for address, _value, _mark in walk(layer.parts(4))
        if address and (layer.name == REUSED or any(split_key(str(key))[1] == REPLACE for key in address[:-1]))
    }
    for layer, path, mark in found:
        if path[-1] not in plain and not _has_default(defaults, path):
            hint = f'The chart would get a key "{path[-1]}". {_ADVICE[path[-1][-1]]}'
            yield Finding("unknown_key", ".".join(path), layer.name, mark.line if mark else None, hint).traced(values)


def _mistyped(values: dict[str, Any], path: KeyPath) -> Iterator[tuple[KeyPath, Mark | None]]:
    for key, item in values.items():
        name, sign = split_key(key)
        if not sign:
            if isinstance(item, dict):
                yield from _mistyped(item, (*path, key))
        elif sign == ADD and isinstance(item, list):
            for index, entry in enumerate(item):
                if name_of(entry) is not None:
                    yield from _mistyped(entry, (*path, key, str(index)))
        elif item is not None and _NAME_OF_A_VALUE.fullmatch(name) and is_edit(key, [], ()) != is_edit(key, item, ()):
            yield (*path, key), mark_of(values, key)


def _has_default(root: Place, path: KeyPath) -> bool:
    """A global may have its default in any subchart."""
    start = path.index("global") if "global" in path else 0
    owners = root.at(path[:start]).family if "global" in path else [root]
    return any(path[-1] in each.at(path[start:-1]).assignments for each in owners)
