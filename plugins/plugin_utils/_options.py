"""Reads a task's options, which may come by an alias or inside more_options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._ansible.options import CLUSTER, RELEASE
from ..module_utils._base.errors import Failure

# A user's alias must replace the option that we set, not stand beside it.
_ALIASES = {alias: name for name, option in {**RELEASE, **CLUSTER}.items() for alias in option.get("aliases", ())}


def option_name(given: str) -> str:
    return _ALIASES.get(given, given)


def without_aliases(options: Mapping[str, Any]) -> dict[str, Any]:
    return {option_name(option): value for option, value in options.items()}


def options_of(task: Any) -> dict[str, Any]:
    options = dict(task.args)
    more = options.pop("more_options", None) or {}
    if not isinstance(more, dict):
        raise Failure("more_options is not a dictionary. Give it options of this module.")
    if all(isinstance(each.get("defaults"), dict) for each in (options, more)):
        more = {**more, "defaults": {**without_aliases(options["defaults"]), **without_aliases(more["defaults"])}}
    return {**without_aliases(options), **without_aliases(more)} if more else options
