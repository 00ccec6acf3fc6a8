"""Works out which entries of a stack a run works on."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from .._base.errors import Failure
from .._model.record import Key
from .._stack.selectors import exclusions, label_text, selects


def selected(entries: Sequence[tuple[Key, Mapping[str, Any]]], only: Collection[str] | None) -> list[bool]:
    """Says for each entry whether it is enabled and a selector matches it. Every selector must match an entry."""
    labels = [_labels(key, entry) for key, entry in entries]
    known = sorted({name for each in labels for name in each})
    matched = [only is None] * len(entries)

    def matches(selector: str) -> list[bool]:
        found = [selects(selector, (key.name, str(key)), own) for (key, _), own in zip(entries, labels)]
        if not any(found):
            names = ", ".join(dict.fromkeys(key.name for key, _ in entries))
            raise Failure(
                f'only names "{selector}", which is not in the stack. Its releases are: {names}. '
                f"Their labels are: {', '.join(known)}."
            )
        return found

    for selector in only or ():
        for excluded in exclusions(selector):  # a mistyped one would select the very release that it is to spare
            matches(excluded)
        found = matches(selector)
        matched = [before or now for before, now in zip(matched, found)]
    return [chosen and entry.get("enabled", True) for chosen, (_, entry) in zip(matched, entries)]


def charts_by_release(entries: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """The result is empty unless the releases take sections of shared files."""
    charts = {str(each["name"]): os.path.basename(str(each.get("chart")).rstrip("/")) for each in entries}
    return charts if any(each.get("umbrella_files") for each in entries) else {}


def _labels(key: Key, entry: Mapping[str, Any]) -> dict[str, str]:
    given = (entry.get("labels") or {}).items()
    own = {str(name): label_text(value) for name, value in given}
    return {**key._asdict(), "chart": os.path.basename(str(entry.get("chart")).rstrip("/")), **own}
