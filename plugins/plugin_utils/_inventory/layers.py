"""Reads the inventory's layers, from which the override file is made."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...module_utils._base.errors import Failure, gather
from ...module_utils._model.origin import Origins
from .variables import Variables

_CERTIFICATE, _CERTIFICATE_KEY = "override_ca_certificate", ("global", "cacert")
_SETTINGS = ("override_layer_prefix", _CERTIFICATE)
_TOP = ("overrides", "override")


@dataclass(frozen=True)
class InventoryLayer:
    name: str  # of the variable
    values: dict[str, Any] = field(repr=False)  # templated and decrypted


def inventory_layers(variables: Variables) -> list[InventoryLayer]:
    """Return the layers lowest first, without the empty ones."""
    steps = [partial(_layer, name, variables) for name in layer_names(variables)]
    return [layer for layer in gather([partial(_certificate, variables), *steps]) if layer.values]


def layer_names(variables: Variables) -> list[str]:
    prefix = variables.text("override_layer_prefix") if "override_layer_prefix" in variables.raw else "override__"
    names: Mapping[str, Any] = variables.raw
    prefixed = [name for name in names if prefix and name.startswith(prefix) and name not in (*_SETTINGS, *_TOP)]
    return ["".join(name) for name in (*sorted(prefixed), *_TOP) if name in names]


def offered_key(origins: Origins, variables: Variables) -> tuple[str, ...] | None:
    """Return the certificate's key if its value is there only because a file lies at the default path."""
    origin = origins.get(".".join(_CERTIFICATE_KEY))
    if origin and origin.variable == _CERTIFICATE and variables.is_default(_CERTIFICATE):
        return _CERTIFICATE_KEY
    return None


def _layer(name: str, variables: Variables) -> InventoryLayer:
    return InventoryLayer(name, variables.mapping(name))


def _certificate(variables: Variables) -> InventoryLayer:
    name, (section, key) = _CERTIFICATE, _CERTIFICATE_KEY
    path = variables.controller_path(name)
    try:
        return InventoryLayer(name, {section: {key: path.read_text("utf-8-sig")}} if path else {})
    except (OSError, UnicodeDecodeError) as error:
        raise Failure(f'{name} "{path}" cannot be read as text: {error}. Name a certificate in PEM format.') from None
