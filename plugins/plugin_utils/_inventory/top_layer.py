"""Keeps the variable `override` above a release's own options, which Helm reads after the generated file."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._ansible.controller import with_notes
from ...module_utils._ansible.extra_args import absorb_extra_args
from ...module_utils._ansible.nested import stack_entry
from ...module_utils._base.errors import Failure
from ...module_utils._model.sections import section_of
from ...module_utils._model.settings import Address, Setting, assign
from ...module_utils._model.stacked import apart, together
from .._compat import is_extra_var, position
from .application import Application
from .configuration import Options
from .layers import layer_names
from .role_options import OF_THE_STACK
from .selection import selected_in


def under_override(application: Application, options: Options) -> Options:
    """Return the options of helm_install or helm_stack, changed so that the variable `override` wins."""
    variables = application.variables
    if application.state == "absent":
        return options
    if application.is_stack:
        _refuse_idle_layers(application, options)
    in_file = application.generates_file
    if not (in_file or is_extra_var("override")):  # an inventory may skip its own, but -e asks for this very run
        return options
    override = variables.mapping("override")
    if application.is_stack:
        releases = entries_under(override, options["releases"], options.get("defaults") or {}, in_file)
        if is_extra_var("override"):
            refuse_idle_sections(override, options)
            releases = [with_notes(each, has_hotfix=True) for each in releases]
        return {**options, "releases": releases}
    own = {option: value for option, value in options.items() if option not in OF_THE_STACK}
    if is_extra_var("override"):
        options = with_notes(options, has_hotfix=True)
    return with_notes(options, **release_under(override, own, in_file))


def release_under(override: Mapping[str, Any], options: Options, in_file: bool = True) -> Options:
    """Return the notes that a single release needs for `override` to win. `in_file`: the generated file has it."""
    resolved = _resolved({**options, "name": "any"}, {}) if override else None
    return _on_top(override, resolved, in_file, "override") if resolved else {}


def entries_under(
    override: Mapping[str, Any], entries: Sequence[Options], defaults: Options, in_file: bool = True
) -> list[Options]:
    """Return a stack's entries, each with its section of `override` on top."""
    names = list(dict.fromkeys(str(each["name"]) for each in entries))
    unknown = [key for key in override if key not in (*names, "global", "global=")]
    if unknown:
        raise Failure(
            f"override has the section {', '.join(unknown)}, which no release would get. "
            f"Put the values under global, or under the name of a release: {', '.join(names)}."
        )
    return [_entry_under(override, entry, defaults, in_file) for entry in entries]


def refuse_idle_sections(override: Mapping[str, Any], stack: Options, variable: str = "override") -> None:
    """Fail if no section is for a release that this run deploys. `stack` holds the options of helm_stack.

    A site's whole configuration may come by -e too, so some sections may well be idle.
    """
    defaults = stack.get("defaults") or {}
    if not all(_resolved(entry, defaults) for entry in stack["releases"]):
        return
    chosen = (stack_entry(each, defaults, "") for each in selected_in(stack["releases"], defaults, stack.get("only")))
    deployed = {each["name"] for each in chosen if each["state"] != "absent"}
    sections = [name for name, section in override.items() if section]
    if sections and {*deployed, "global", "global="}.isdisjoint(sections):
        raise Failure(
            f"-e {variable} has the section {', '.join(sections)}, but that release is disabled, absent or left out by "
            "app_only, so nothing would get these values. Deploy the release in this run, or remove the section."
        )


def refuse_idle_entries(variable: str, names: Sequence[str], stack: Options) -> None:
    """Fail if this run works on none of the releases that a layer of `app_releases` changes."""
    defaults = stack.get("defaults") or {}
    if not names or not all(_resolved(entry, defaults) for entry in stack["releases"]):
        return
    chosen = {str(each["name"]) for each in selected_in(stack["releases"], defaults, stack.get("only"))}
    if chosen.isdisjoint(names):
        raise Failure(
            f"-e {variable} changes {', '.join(names)}, but that release is disabled or left out by app_only, so the "
            "layer would have no effect. Select the release in this run, or remove the layer."
        )


def _refuse_idle_layers(application: Application, stack: Options) -> None:
    """A layer from -e is meant for this very run. But values from -e @file may be a site's standing ones."""
    for name, releases in application.configuration.releases_from_extra_vars().items():
        refuse_idle_entries(name, releases, stack)
    if not application.generates_file:
        return
    variables, known = application.variables, {"global", "global=", *(str(each["name"]) for each in stack["releases"])}
    for name in layer_names(variables):
        if name != "override" and is_extra_var(name) and not os.path.isabs(position(variables.raw[name])[0]):
            sections = {key: values for key, values in variables.mapping(name).items() if key in known}
            refuse_idle_sections(sections, stack, name)


def _entry_under(override: Mapping[str, Any], entry: Options, defaults: Options, in_file: bool) -> Options:
    own = override.get(str(entry["name"])) or {}
    if not isinstance(own, dict):
        raise Failure(f'override: "{entry["name"]}" is not a dictionary. Put that release\'s values under it.')
    section = together(section_of(override, str(entry["name"])))
    resolved = _resolved(entry, defaults) if section else None
    if resolved is None or not resolved["enabled"] or resolved["state"] == "absent":
        return entry
    return with_notes(entry, **_on_top(section, resolved, in_file, f'override for release "{entry["name"]}"'))


def _on_top(override: Mapping[str, Any], resolved: Options, in_file: bool, name: str) -> Options:
    """It must be a layer of its own: merged into `values`, a map would hide a null that removes what lies below."""
    absorbed = absorb_extra_args(resolved)
    for part in apart(override):
        _refuse_settings(part, absorbed["set_values"], name)
    has_late_files = absorbed["override_files"] != (resolved["override_files"] or [])  # -f follows the generated file
    return {"top_values": dict(override)} if resolved["values"] or has_late_files or not in_file else {}


def _resolved(entry: Options, defaults: Options) -> Options | None:
    """Return None for options that the module will refuse. Its message is masked, and one from here would not be."""
    try:
        return stack_entry(entry, defaults, "")
    except Failure:
        return None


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
        key, rest = address[0], address[1:]
        if isinstance(node.get(f"{key}="), (dict, list)):
            return bool(assign(node[f"{key}="], rest, value) != node[f"{key}="])
        if isinstance(node.get(f"{key}+", node.get(f"{key}-")), list):
            return True  # the option is applied after the edit, to indexes that only the chart can tell
        return key in node and _changes(node[key], rest, value)
    return bool(assign(node, address, value) != node)
