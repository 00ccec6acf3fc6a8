"""Keeps the variable `override` above a release's own options, which Helm reads after the generated file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._ansible.extra_args import absorb_extra_args
from ...module_utils._ansible.nested import stack_entry
from ...module_utils._base.errors import Failure
from ...module_utils._model.merge import merge
from ...module_utils._model.settings import Address, Setting, assign

Options = dict[str, Any]


def release_under(override: Mapping[str, Any], options: Options) -> Options:
    """Return the options that must replace those of a single release, for `override` to win."""
    resolved = _resolved({**options, "name": "any"}, {}) if override else None
    if resolved is None:
        return {}
    absorbed = absorb_extra_args(resolved)
    _refuse_settings(override, absorbed["set_values"], "override")
    if absorbed["override_files"] != (resolved["override_files"] or []):  # a file of -f follows the generated one
        return {"values": merge([resolved["values"] or {}, override])}
    return {"values": _without(resolved["values"], override)} if resolved["values"] else {}


def entries_under(override: Mapping[str, Any], entries: Sequence[Options], defaults: Options) -> list[Options]:
    """Return a stack's entries, without the values that their sections of `override` set too."""
    names = list(dict.fromkeys(str(each["name"]) for each in entries))
    unknown = [key for key in override if key not in (*names, "global")]
    if unknown:
        raise Failure(
            f"override has the section {', '.join(unknown)}, which no release would get. "
            f"Put the values under global, or under the name of a release: {', '.join(names)}."
        )
    return [_entry_under(override, entry, defaults) for entry in entries]


def _entry_under(override: Mapping[str, Any], entry: Options, defaults: Options) -> Options:
    own = override.get(str(entry["name"]))
    shared = {"global": override["global"]} if "global" in override else {}
    section = merge([own if isinstance(own, dict) else {}, shared])  # the module refuses a section of another type
    resolved = _resolved(entry, defaults) if section else None
    if resolved is None or not resolved["enabled"] or resolved["state"] == "absent":
        return entry
    _refuse_settings(section, absorb_extra_args(resolved)["set_values"], f'override for release "{entry["name"]}"')
    if not resolved["values"]:
        return entry
    inherit = [option for option in resolved["inherit"] or () if option != "values"]
    return {**entry, "values": _without(resolved["values"], section), "inherit": inherit}


def _resolved(entry: Options, defaults: Options) -> Options | None:
    """Return None for options that the module will refuse. Its message is masked, and one from here would not be."""
    try:
        return stack_entry(entry, defaults, "")
    except Failure:
        return None


def _without(values: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    kept = {}
    for key, value in values.items():
        if key not in upper:
            kept[key] = value
        elif isinstance(value, dict) and isinstance(upper[key], dict):
            kept[key] = _without(value, upper[key])
    return kept


def _refuse_settings(override: Mapping[str, Any], settings: Sequence[Mapping[str, str]], name: str) -> None:
    """A --set option may hold several assignments, and may edit a list, so it cannot simply be left out."""
    for each in settings:
        # The content of a --set-file lies on the target. Its path stands in for it.
        setting = Setting("string" if each["value_type"] == "file" else each["value_type"], each["value"])
        for address, value in setting.assignments():
            if _changes(override, address, value):
                raise Failure(
                    f'{name} sets "{".".join(map(str, address))}", but a --set option replaces that value. '
                    "Remove the key from set_values, extra_args or helm_extra_install_options, or from override."
                )


def _changes(node: Any, address: Address, value: Any) -> bool:
    if address and isinstance(node, dict) and isinstance(address[0], str):
        return address[0] in node and _changes(node[address[0]], address[1:], value)
    return bool(assign(node, address, value) != node)
