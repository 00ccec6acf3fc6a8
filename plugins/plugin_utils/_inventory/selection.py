"""Reads the selectors of `only`, and finds the entries of a stack that they select."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import Any

from ansible.module_utils.common.validation import check_type_list

from ...module_utils._ansible.nested import stack_entry
from ...module_utils._ansible.selection import selected
from ...module_utils._model.record import Key
from .._options import without_aliases
from .configuration import Options

_SELECTING = ("name", "namespace", "chart", "labels", "inherit", "enabled")


def selected_in(releases: Sequence[Options], defaults: Options, only: Any) -> list[Options]:
    """Return the entries that a deployment of the stack would work on. Their other options may be wrong."""

    def selecting(options: Options) -> Options:
        return {option: value for option, value in without_aliases(options).items() if option in _SELECTING}

    entries = [stack_entry(selecting(each), selecting(defaults), "app_releases") for each in releases]
    pairs = [(Key(each["namespace"] or "", each["name"]), each) for each in entries]
    return list(compress(releases, selected(pairs, selectors_in(only))))


def selectors_in(only: Any) -> list[str] | None:
    """Split at its commas, as Ansible splits a text, a=b,c=d would select far more."""
    if isinstance(only, str) and "=" in only:
        return [only]
    return None if only is None else list(map(str, check_type_list(only)))


def with_selectors(options: Options) -> Options:
    """Return the options of a stack's module, in which `only` may have been one string of selectors."""
    if isinstance(options.get("only"), str):
        return {**options, "only": selectors_in(options["only"])}
    return options
