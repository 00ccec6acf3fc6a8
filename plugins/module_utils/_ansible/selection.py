"""Works out which entries of a stack a run works on."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from .._base.errors import Failure
from .._model.record import Key
from .._model.selectors import label_keys, selects


def selected(entries: Sequence[tuple[Key, Mapping[str, Any]]], only: Collection[str] | None) -> list[bool]:
    """Says for each entry whether it is enabled and a selector matches it. Every selector must match an entry."""
    labels = [_labels(key, entry) for key, entry in entries]
    known = sorted({name for each in labels for name in each})
    matched = [only is None] * len(entries)
    for selector in only or ():
        found = [selects(selector, (key.name, str(key)), own) for (key, _), own in zip(entries, labels)]
        # With a mistyped key, != would select everything.
        if not any(found) or not set(label_keys(selector)) <= set(known):
            names = ", ".join(dict.fromkeys(key.name for key, _ in entries))
            raise Failure(
                f'only names "{selector}", which is not in the stack. Its releases are: {names}. '
                f"Their labels are: {', '.join(known)}."
            )
        matched = [before or now for before, now in zip(matched, found)]
    return [chosen and entry.get("enabled", True) for chosen, (_, entry) in zip(matched, entries)]


def _labels(key: Key, entry: Mapping[str, Any]) -> dict[str, str]:
    given = (entry.get("labels") or {}).items()
    own = {str(name): str(value).lower() if isinstance(value, bool) else str(value) for name, value in given}
    return {**key._asdict(), "chart": os.path.basename(str(entry.get("chart")).rstrip("/")), **own}
