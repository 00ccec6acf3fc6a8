"""Works out which variables a task's options came from, so that messages and plans can name them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ...module_utils._base.errors import Failure
from .._compat import task_source
from .layers import inventory_layers
from .references import References
from .variables import Variables
from .vault import NOT_WRITTEN


def variable_behind(option: str, task: Any, variables: Variables) -> str | None:
    """Return the variable that the task passes whole as this option."""
    candidates = _variables_in(_templates_of(option, task), variables)
    return next((name for name, value in candidates if value == task.args.get(option)), None)


def origins_of(layers: Sequence[Mapping[str, Any]], task: Any, variables: Variables) -> dict[str, str]:
    """Return the variable that sets each dotted key last, maps included. `layers` are those of override_file."""
    names = _layer_names(layers, _templates_of("layers", task), variables)
    last = {key: name for name, layer in zip(names, layers, strict=True) for key in _keys(layer, "")}
    return {key: name for key, name in last.items() if name}


def _layer_names(layers: Sequence[Mapping[str, Any]], templates: list[str], variables: Variables) -> list[str | None]:
    candidates = list(_variables_in(templates, variables))
    if any("chartlayers.helm.inventory" in each for each in templates):
        inventory = inventory_layers(variables)
        # A value may differ each time that it is templated, as the date does.
        if [each.values.keys() for each in inventory] == [each.keys() for each in layers]:
            return [each.name for each in inventory]
        candidates += [(each.name, each.values) for each in inventory]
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


def _keys(values: Mapping[str, Any], prefix: str) -> Iterator[str]:
    for key, item in values.items():
        yield prefix + key
        if isinstance(item, dict):
            yield from _keys(item, f"{prefix}{key}.")
