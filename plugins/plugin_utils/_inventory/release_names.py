"""Keeps a layer from adding a release by a typo, and from dropping one, which `prune` would then uninstall."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._explain.nearest import Speller
from ...module_utils._model.edit_keys import REPLACE, split_key
from .._compat import is_extra_var
from .option_layers import OPTIONS, RELEASES, OptionLayer, described

_SOURCES = ("chart", "manifests", "manifests+")
_WAYS_OUT = "Write enabled: false under the release to leave it alone, or state: absent to uninstall it."


def refuse_doubtful_names(layers: Sequence[OptionLayer], own_release: str | None) -> None:
    """The lowest variable of the inventory says which releases there are, so any name is right in it.

    `own_release` names the release that the application would be without these variables.
    """
    filled = [each for each in layers if each.content]
    if own_release and filled and layers[0].variable != RELEASES:
        _refuse_stack_by_mistake(filled, own_release)
    known: Counter[str] = Counter()
    for layer in filled:
        is_base = layer is filled[0] and (layer.variable == RELEASES or not is_extra_var(layer.variable))
        if not layer.indexes:
            for key, entry in layer.content.items():
                if problem := _problem(key, entry, known, is_base):
                    raise Failure(f"{described(layer.origin((key,)))}: {problem}")
        names = Counter(str(entry.get("name") or split_key(key)[0]) for key, entry in layer.content.items())
        known = names if is_base else known | names


def _refuse_stack_by_mistake(layers: Sequence[OptionLayer], name: str) -> None:
    """A stack would no longer deploy the release, or would give it only its section of each layer of values."""
    layer = next((each for each in layers if name in each.content), None)
    if layer is None:
        raise Failure(
            f'{described(layers[0].origin(()))}: "{name}" is a single release, since {RELEASES} is not set, and this '
            f'layer would make a stack without it. To deploy both, list "{name}" in {RELEASES} and move its values '
            f'under "{name}:" in every layer. If there is no such release, write {RELEASES}: {{}}.'
        )
    if not any(map(layer.content[name].get, _SOURCES)):
        raise Failure(
            f'{described(layer.origin((name,)))}: "{name}" is a single release, since {RELEASES} is not set. '
            f"Change its options in a layer of {OPTIONS}. To make it a release of a stack, give it a chart."
        )


def _problem(key: str, entry: Mapping[str, Any], known: Counter[str], is_base: bool) -> str | None:
    name, sign = split_key(key)
    if sign not in ("", REPLACE):
        return f'"{key}" is not a release\'s name, and a layer cannot drop a release. {_WAYS_OUT}'
    if str(entry.get("name", name)) != name:
        return f'"{name}" has another name under it. The key is the release\'s name, so remove the option name.'
    if known[name] > 1:
        return f'Several releases are named "{name}", so a layer cannot change one. Change it in {RELEASES}.'
    if known[name]:
        return None if entry or sign else f'"{name}" is empty, but a layer cannot drop a release. {_WAYS_OUT}'
    if sign:
        return f'"{key}" replaces a release, but no lower layer has "{name}". Correct the name, or remove the =.'
    return None if is_base else _problem_of_new(name, entry, list(known))


def _problem_of_new(name: str, entry: Mapping[str, Any], known: list[str]) -> str | None:
    speller = Speller(known)
    typo = speller.likely_typo(name)
    if not any(map(entry.get, _SOURCES)):
        meant = typo or speller.resembling(name)
        hint = f'Did you mean "{meant}"?' if meant else f"The releases are: {', '.join(known) or 'none'}."
        return f'No lower layer has the release "{name}". {hint} To add a release, give it a chart or manifests.'
    is_numbered = typo and re.sub(r"\d", "", typo) == re.sub(r"\d", "", name)  # as db2 beside db1
    if typo and not is_numbered and "name" not in entry:
        return (
            f'The new release "{name}" is nearly named like "{typo}". Correct the name, '
            f"or confirm the new release by writing name: {name} under it."
        )
    return None
