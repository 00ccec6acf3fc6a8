"""Works out which variables a task's options came from, so that messages and plans can name them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._model.origin import Origin, Origins
from ...module_utils._model.stacked import LAYERS, need_order
from .._compat import position, task_source
from .layers import inventory_layers
from .references import References
from .variables import Variables
from .vault import NOT_WRITTEN


def variable_behind(option: str, given: Any, task: Any, variables: Variables) -> str | None:
    """Return the variable that the task passes whole as this option, whose value is `given`."""
    candidates = _variables_in(_templates_of(option, task), variables)
    return next((name for name, value in candidates if value == given), None)


def origins_of(layers: Sequence[Mapping[str, Any]], task: Any, variables: Variables) -> Origins:
    """Return where each dotted key is set last, maps included. `layers` are those of override_file."""
    names = _layer_names(layers, _templates_of("layers", task), variables)
    last: dict[str, Origin] = {}
    filled = [(name, layer) for name, layer in zip(names, layers, strict=True) if layer]
    are_apart = need_order([layer for _, layer in filled])
    for number, (name, layer) in enumerate(filled, 1):
        raw = variables.raw.get(name) if name else None
        own = dict(_origins(layer, raw, "", _placed(Origin(name or "", "", None), raw)))
        last.update(own)
        if are_apart:  # the file then has each layer under its number
            last.update({f"{LAYERS}.{number}.{key}": origin for key, origin in own.items()})
    return {key: origin for key, origin in last.items() if origin.variable}


def _layer_names(layers: Sequence[Mapping[str, Any]], templates: list[str], variables: Variables) -> list[str | None]:
    candidates = list(_variables_in(templates, variables))
    if any("chartlayers.helm.inventory" in each for each in templates):
        inventory = inventory_layers(variables)
        # A value may differ each time that it is templated, as the date does.
        if [each.keys() for each in inventory.values()] == [each.keys() for each in layers]:
            return list(inventory)
        candidates += inventory.items()
    return [next((name for name, value in reversed(candidates) if value == layer), None) for layer in layers]


def _templates_of(option: str, task: Any) -> list[str]:
    """Return the option as it was written: one text, or the texts among its items."""
    sections = (each for keyword, each in (task_source(task) or {}).items() if keyword != "vars")
    written = next((each[option] for each in sections if isinstance(each, Mapping) and option in each), None)
    return [each for each in (written if isinstance(written, list) else [written]) if isinstance(each, str)]


def _variables_in(templates: list[str], variables: Variables) -> Iterator[tuple[str, Any]]:
    names = (chain[0] for each in templates for chain in sorted(References(each).variables) if len(chain) == 1)
    for name in names:
        if name in variables.raw and name not in NOT_WRITTEN:
            with suppress(Failure):  # then it is in no value
                yield name, variables.get(name)


def _origins(values: Mapping[str, Any], raw: Any, prefix: str, outer: Origin) -> Iterator[tuple[str, Origin]]:
    """`raw` is `values` before templating, whose keys know their lines. What an expression made has its line."""
    written = {str(key): (key, item) for key, item in raw.items()} if isinstance(raw, Mapping) else {}
    for key, item in values.items():
        raw_key, raw_item = written.get(key, (None, None))
        origin = _placed(outer, raw_key)
        yield prefix + key, origin
        if isinstance(item, dict):
            yield from _origins(item, raw_item, f"{prefix}{key}.", origin)


def _placed(origin: Origin, raw: Any) -> Origin:
    """Return the origin with the file and line of `raw`, if Ansible knows them."""
    file, line = position(raw)
    return origin._replace(file=file, line=line) if os.path.isabs(file) else origin
