"""The inventory's layers, from which the override file is made.

In an action plugin: inventory_layers(Variables(self._templar, task_vars)). Bad input raises `Failure`.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...module_utils._errors import Failure, gather
from ...module_utils._values.merge import KeyPath
from .variables import Variables
from .vault import vault_paths, vault_texts

_SETTINGS = ("override_layer_prefix", "override_ca_certificate")
_TOP = ("overrides", "override")


@dataclass(frozen=True)
class InventoryLayer:
    name: str  # of the variable
    values: dict[str, Any] = field(repr=False)  # templated and decrypted
    vault_paths: frozenset[KeyPath] = frozenset()  # as `scalars` gives them: an index stands in a path as text


def inventory_layers(variables: Variables) -> list[InventoryLayer]:
    """Lowest first, without the empty ones."""
    steps = [partial(_layer, name, variables) for name in layer_names(variables)]
    return [layer for layer in gather([partial(_certificate, variables), *steps]) if layer.values]


def layer_names(variables: Variables) -> list[str]:
    prefix = variables.text("override_layer_prefix")
    names: Mapping[str, Any] = variables.raw
    prefixed = [name for name in names if prefix and name.startswith(prefix) and name not in (*_SETTINGS, *_TOP)]
    return ["".join(name) for name in (*sorted(prefixed), *_TOP) if name in names]


def file_options(layers: list[InventoryLayer]) -> dict[str, Any]:
    """What a module needs to write the file."""
    secret = {path for layer in layers for path in layer.vault_paths}
    return {"layers": [layer.values for layer in layers], "secret_keys": sorted(map(list, secret))}


def _layer(name: str, variables: Variables) -> InventoryLayer:
    values = variables.mapping(name)
    return InventoryLayer(name, values, vault_paths(values, vault_texts([variables.raw[name]], variables.raw)))


def _certificate(variables: Variables) -> InventoryLayer:
    name = "override_ca_certificate"
    path = variables.controller_path(name)
    try:
        return InventoryLayer(name, {"global": {"cacert": path.read_text("utf-8-sig")}} if path else {})
    except (OSError, UnicodeDecodeError) as error:
        raise Failure(f'{name} "{path}" cannot be read as text: {error}. Name a certificate in PEM format.') from None
