"""Reads one variable that holds options or releases, and finds the line of each of its keys."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._model.edit_keys import split_key
from ...module_utils._model.merge import KeyPath
from ...module_utils._model.origin import Origin
from .._compat import is_extra_var, position
from .._options import option_name
from .variables import Variables

OPTIONS, RELEASES = "app_helm_options", "app_releases"
_COMMAND_LINE = "--extra-vars"


@dataclass(frozen=True)
class OptionLayer:
    variable: str
    raw: Any  # not templated, so that its keys know their lines
    content: dict[str, Any]  # the options, or the entry of each release; no option has an alias
    indexes: Mapping[str, int] = field(default_factory=dict)  # of each release, if the variable is a list

    def origin(self, key: KeyPath) -> Origin:
        """What an expression made has the line of that expression."""
        if key and self.indexes:
            key = (str(self.indexes.get(key[0])), *key[1:])
        raw, found = self.raw, [position(self.raw)]
        for step in key:
            marked, raw = _inside(raw, step)
            found.append(position(marked))
        file, line = next((each for each in reversed(found) if os.path.isabs(each[0])), ("", None))
        if not file and is_extra_var(self.variable):
            file = _COMMAND_LINE
        return Origin(self.variable, file, line)


def layered_names(variables: Variables, *bases: str) -> list[str]:
    """Return each of these variables that is defined, followed by its layers in the order of their names."""
    names = [name for name in variables.raw if isinstance(name, str) and name.partition("__")[0] in bases]
    return sorted("".join(name) for name in names)


def described(origin: Origin) -> str:
    if not origin.file:
        return origin.variable
    return f"{origin.variable} ({origin.file}{f', line {origin.line}' if origin.line else ''})"


def options_layer(name: str, variables: Variables) -> OptionLayer:
    return OptionLayer(name, variables.raw[name], _without_aliases(variables.mapping(name)))


def releases_layer(name: str, variables: Variables) -> OptionLayer:
    raw, given = variables.raw[name], variables.get(name)
    if name == RELEASES and isinstance(given, list):
        return _listed(raw, given)
    unread = OptionLayer(name, raw, {})
    if isinstance(given, list):
        raise Failure(
            f"{described(unread.origin(()))} is a list. Write a map from each release's name to its options, "
            "like {web: {version: 1.2.3}}."
        )
    entries: dict[str, Any] = {}
    for key, entry in variables.mapping(name).items():
        if not isinstance(entry, (dict, type(None))):
            raise Failure(
                f'{described(unread.origin((key,)))}: "{key}" is not a map. Write the release\'s options under it, '
                "such as enabled: false."
            )
        entries[key] = _without_aliases(entry or {})
    return OptionLayer(name, raw, entries)


def _listed(raw: Any, given: list[Any]) -> OptionLayer:
    """Releases in different namespaces may share a name. All but the first get a key that no layer would write."""
    entries, indexes = {}, {}
    for index, item in enumerate(given):
        entry = _without_aliases(item) if isinstance(item, dict) else {}
        if not entry.get("name"):
            raise Failure(f"{RELEASES}[{index}] has no name. Write it like {{name: web, chart: nginx}}.")
        name = str(entry["name"])
        key = f"{name}[{index}]" if name in indexes else name
        entries[key], indexes[key] = entry, index
    return OptionLayer(RELEASES, raw, entries, indexes)


def _without_aliases(options: Mapping[str, Any]) -> dict[str, Any]:
    return {_named(key): value for key, value in options.items()}


def _named(key: str) -> str:
    name, sign = split_key(key)
    return option_name(name) + sign


def _inside(raw: Any, step: str) -> tuple[Any, Any]:
    """Return the object that knows the line of this key or entry, and the value there."""
    if isinstance(raw, Mapping):
        return next(((key, item) for key, item in raw.items() if step in (str(key), _named(str(key)))), (None, None))
    if isinstance(raw, list) and step.isdigit() and int(step) < len(raw):
        return raw[int(step)], raw[int(step)]
    return None, None
