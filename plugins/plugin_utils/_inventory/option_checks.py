"""Checks a layer's options on the controller. The module would check them too, but cannot name the layer."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._ansible.options import BINARY, CLUSTER, RELEASE, RUN, STACKED, Spec
from ...module_utils._base.errors import Failure
from ...module_utils._explain.nearest import Speller
from ...module_utils._model.edit_keys import split_key
from ...module_utils._model.namespace_labels import checked_labels

ENTRY_OPTIONS: Spec = {**RELEASE, **STACKED, "override_files": {"type": "raw"}}  # the role also takes maps there
SHARED_OPTIONS: Spec = {**ENTRY_OPTIONS, **RUN, **BINARY, **CLUSTER, "instance": {"type": "str"}}
_KINDS = {"bool": "true or false", "int": "a whole number", "dict": "a map", "list": "a list", "str": "a string"}


def problem_of(option: str, value: Any, known: Spec | None) -> str | None:
    """Without `known`, the option is left to the module. Ansible's messages are not passed on: they quote the value."""
    if option == "version" and isinstance(value, float):
        return f"version is the number {value}, which may have lost digits. Put it in quotes."
    if known is None:
        return None
    if option not in known:
        return _unknown(option, known)
    if value is None:
        return None
    spec = known[option]
    is_too_deep = spec["type"] == "str" and isinstance(value, (dict, list))  # Ansible would make a string of it
    if is_too_deep or ArgumentSpecValidator({option: spec}).validate({option: value}).error_messages:
        return f"{option} has a value that it does not take. Give {_wanted(spec)}."
    if option == "namespace_labels" and isinstance(value, dict):
        try:
            checked_labels(value)
        except Failure as failure:
            return str(failure)
    return None


def _unknown(option: str, known: Spec) -> str:
    name, sign = split_key(option)
    if sign and name in known:
        return f'"{option}" has nothing to edit. + and - take a list, and = takes a map. Write "{name}:" to set it.'
    if option in SHARED_OPTIONS:
        return f"{option} is an option of the whole run, not of one release. Put it in a layer of app_helm_options."
    speller = Speller(known)
    meant = speller.likely_typo(name) or speller.resembling(name)
    advice = f"Did you mean {meant}?" if meant else "A chart's values go under values, or in a layer override__*."
    return f"There is no option {option}. {advice}"


def _wanted(spec: dict[str, Any]) -> str:
    if "choices" in spec:
        return f"{'a list from' if spec['type'] == 'list' else 'one of'}: {', '.join(spec['choices'])}"
    if "options" in spec:
        return f"a list of maps with these keys: {', '.join(spec['options'])}"
    return _KINDS.get(spec["type"], "another value")
