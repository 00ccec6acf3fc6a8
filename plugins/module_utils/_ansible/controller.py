"""Names the one private option, in which an action tells its module what only the controller knows.

It is a dictionary of notes. A task has one, and so may each entry of a stack.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

NOTES = "_controller"
NOTES_OPTION: dict[str, dict[str, Any]] = {NOTES: {"type": "dict"}}


def notes_in(options: Mapping[str, Any]) -> Mapping[str, Any]:
    return options.get(NOTES) or {}


def with_notes(options: Mapping[str, Any], **notes: Any) -> dict[str, Any]:
    """Returns the options with these notes beside those that they have."""
    return {**options, NOTES: {**notes_in(options), **notes}}
