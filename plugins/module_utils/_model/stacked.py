"""Carries several layers in one dictionary. Layers that edit cannot be merged until the chart's defaults are known."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .edit_keys import is_edit
from .merge import KeyPath, merge

LAYERS = "chartlayers.helm/layers"  # the only key of such a dictionary; under it stand the layers, numbered from 1


def together(layers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Returns the merged layers, or all of them side by side if one may edit another. `apart` undoes that."""
    parts = [part for layer in layers for part in apart(layer) if part]
    return side_by_side(parts) if need_order(parts) else merge(parts)


def side_by_side(parts: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    return {LAYERS: {str(number): part for number, part in enumerate(parts, 1)}}


def apart(values: Mapping[str, Any]) -> list[Any]:
    """Returns the layers that a dictionary stands for, lowest first."""
    parts = values.get(LAYERS)
    if len(values) > 1 or not isinstance(parts, Mapping):
        return [values]
    numbered = [parts.get(str(number + 1)) for number in range(len(parts))]
    return numbered if all(isinstance(each, Mapping) for each in numbered) else [values]


def within_layer(path: KeyPath) -> KeyPath:
    """Returns the path without the steps that lead to one of the layers."""
    return path[2:] if path[:1] == (LAYERS,) else path


def need_order(parts: Sequence[Mapping[str, Any]]) -> bool:
    """Says whether merging these layers could lose an edit."""
    return len(parts) > 1 and any(_edits(part, parts[:index]) for index, part in enumerate(parts))


def _edits(layer: Mapping[str, Any], lower: Sequence[Mapping[str, Any]]) -> bool:
    below = {key for each in lower for key in each}
    for key, value in layer.items():
        if is_edit(key, value, below):
            return True
        if isinstance(value, Mapping) and _edits(value, [x[key] for x in lower if isinstance(x.get(key), Mapping)]):
            return True
    return False
