"""Reads the inventory's layers, from which the override file is made, and finds the vault values that a task uses."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...module_utils._base.errors import Failure, gather
from ...module_utils._model.secrecy import Redactor, secrets_in
from .._compat import task_source
from .variables import Variables
from .vault import vault_texts

_SETTINGS = ("override_layer_prefix", "override_ca_certificate")
_TOP = ("overrides", "override")
_OPTIONS_WITH_VALUES = ("app_helm_options", "app_releases", "helm_extra_install_options", "app_kubeconfig")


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


def task_vault_texts(task: Any, variables: Variables) -> frozenset[str]:
    """Return the vault values that the task may use: by itself, by module_defaults, or by the roles' variables."""
    names, source = (*_OPTIONS_WITH_VALUES, *layer_names(variables)), task_source(task)
    texts = vault_texts([source, task.module_defaults, *map(variables.raw.get, names)], variables.raw)
    # If Ansible does not tell how the task was written, any of its texts may have come from a vault.
    return texts if source is not None else texts | frozenset(secrets_in(task.args, secret=True))


def deployment_secrets(task: Any, options: Mapping[str, Any], variables: Variables) -> list[str]:
    """Return only those vault values that stand in the options or the layers. No other may travel to the target."""
    texts, used = task_vault_texts(task, variables), [options]
    if not texts:
        return []
    for name in layer_names(variables):
        if vault_texts([variables.raw[name]], variables.raw):
            with suppress(Failure):  # such a layer is in no file
                used.append(variables.get(name))
    everything = json.dumps(used, default=str, ensure_ascii=False, skipkeys=True)
    return sorted(text for text in texts if Redactor([text]).finds(everything))


def _layer(name: str, variables: Variables) -> InventoryLayer:
    return InventoryLayer(name, variables.mapping(name))


def _certificate(variables: Variables) -> InventoryLayer:
    name = "override_ca_certificate"
    path = variables.controller_path(name)
    try:
        return InventoryLayer(name, {"global": {"cacert": path.read_text("utf-8-sig")}} if path else {})
    except (OSError, UnicodeDecodeError) as error:
        raise Failure(f'{name} "{path}" cannot be read as text: {error}. Name a certificate in PEM format.') from None
