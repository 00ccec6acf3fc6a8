"""Reads the inventory's layers, from which the override file is made."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from ansible.module_utils.common.validation import check_type_list

from ...module_utils._base.errors import Failure, gather
from ...module_utils._model.origin import Origins
from .configuration import configuration_values
from .variables import Variables

_CERTIFICATE, _CERTIFICATE_KEY = "override_ca_certificate", ("global", "cacert")
_SETTINGS = ("override_layer_prefix", _CERTIFICATE)
_TOP = ("overrides", "override")


def inventory_layers(variables: Variables) -> dict[str, dict[str, Any]]:
    """Return the templated values of each variable, lowest first, without the empty ones."""
    names = layer_names(variables)
    layers = gather([partial(_certificate, variables), *(partial(variables.mapping, name) for name in names)])
    return {name: values for name, values in zip((_CERTIFICATE, *names), layers, strict=True) if values}


def layer_names(variables: Variables) -> list[str]:
    prefix = variables.text("override_layer_prefix") if "override_layer_prefix" in variables.raw else "override__"
    names: Mapping[str, Any] = variables.raw
    prefixed = [name for name in names if prefix and name.startswith(prefix) and name not in (*_SETTINGS, *_TOP)]
    return ["".join(name) for name in (*sorted(prefixed), *_TOP) if name in names]


def secret_keys(variables: Variables) -> list[str]:
    """Return the releases' secret_keys as the generated file spells them. In a stack, each release has a section."""
    with suppress(TypeError):  # the deployment will name what is wrong with this option
        owners = configuration_values(variables)
        keys = [str(key) for each in owners for key in check_type_list(each.get("secret_keys") or [])]
        return [*keys, *(f"*.{key}" for key in keys)] if len(owners) > 1 else keys
    return []


def offered_key(origins: Origins, variables: Variables) -> tuple[str, ...] | None:
    """Return the certificate's key if its value is there only because a file lies at the default path."""
    origin = origins.get(".".join(_CERTIFICATE_KEY))
    if origin and origin.variable == _CERTIFICATE and variables.is_default(_CERTIFICATE):
        return _CERTIFICATE_KEY
    return None


def _certificate(variables: Variables) -> dict[str, Any]:
    name, (section, key) = _CERTIFICATE, _CERTIFICATE_KEY
    path = variables.controller_path(name)
    try:
        return {section: {key: path.read_text("utf-8-sig")}} if path else {}
    except (OSError, UnicodeDecodeError) as error:
        raise Failure(f'{name} "{path}" cannot be read as text: {error}. Name a certificate in PEM format.') from None
