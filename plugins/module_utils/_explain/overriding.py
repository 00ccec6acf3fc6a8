"""Values that do not do to the layers below them what they seem to do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from .._base.yaml.reader import walk
from .._model.layers import REUSED
from .._model.merge import KeyPath
from .._model.places import Assignment
from .._model.written import FIRST_EXPONENT, printed
from .finding import Finding

_FALSE = frozenset(("false", "no", "off"))
_NAMES_TEXT = re.compile(r"(?i)(tag|version|id|password|revision)$|^value$")
_NAMES_AMOUNT = re.compile(r"(?i)(mode|mask|cpu|ratio|rate|factor|threshold|weight)$")
SPELLING_HINT = "This is read as a number, which loses its spelling: 1.10 becomes 1.1, and 1000000 1e+06. Quote it."


def overriding_mistakes(path: KeyPath, assignments: list[Assignment], known: bool) -> Iterator[Finding]:
    """`assignments` are all on one key, highest first. `known` is whether a subchart may have a default for it."""
    default = next((assignment.value for assignment in assignments if not assignment.by_user), None)
    filled: Assignment | None = None  # the last map with keys that still counts
    for index in reversed(range(len(assignments))):
        assignment = assignments[index]
        if assignment.by_user and not assignment.descent:
            if assignment.value is None:
                # A reused null has removed what an earlier revision had.
                below = index + 1 < len(assignments) or known or assignment.layer == REUSED
                mistake = _null(assignments[index - 1] if index else None, below, default)
            else:
                mistake = _over_map(assignment.value, filled, default) or _quoted_boolean(assignment.value, default)
            if mistake:
                yield Finding(mistake[0], ".".join(path), assignment.layer, assignment.line, mistake[1])
            if isinstance(assignment.value, list) or not (mistake or isinstance(assignment.value, dict)):
                yield from _lost_spellings(path, assignment, default)
        if assignment.value != {}:
            filled = assignment if isinstance(assignment.value, dict) else None


def _null(above: Assignment | None, anything_below: bool, default: Any) -> tuple[str, str] | None:
    if not anything_below:
        return "null_removes_nothing", "No default or earlier layer sets this key. Remove the line, or give a value."
    if above and above.by_user and isinstance(above.value, dict) and isinstance(default, dict) and default:
        return "null_removes_nothing", (
            f"The map in {above.layer} replaces this null, so the defaults stay. Set each of their keys to null."
        )
    return None


def _over_map(value: Any, filled: Assignment | None, default: Any) -> tuple[str, str] | None:
    if value == {} and filled:
        return "empty_map_clears_nothing", f"Maps merge, so the keys from {filled.layer} stay. Write null to drop them."
    if isinstance(value, dict):
        return None
    if filled:
        found = "list" if isinstance(value, list) else "single value"
        example = next(iter(filled.value))
        return "map_replaced", f'This {found} replaces the map from {filled.layer}. Set its keys, such as "{example}".'
    # Charts often take a list, or YAML or a template in a string, where their default is {}.
    if default == {} and value and not isinstance(value, list) and not re.search(r"[:{\n]", str(value)):
        return "map_replaced", 'The chart expects a map here, not a single value. Write "key: value" lines under it.'
    return None


def _quoted_boolean(value: Any, default: Any) -> tuple[str, str] | None:
    if isinstance(default, bool) and isinstance(value, str) and value.lower() in _FALSE:
        return "quoted_boolean", 'This is a string, and to a template\'s "if" any string is true. Write false unquoted.'
    return None


def _lost_spellings(path: KeyPath, assignment: Assignment, default: Any) -> Iterator[Finding]:
    """The assignment is a scalar or a list. No default tells what the items of a list should be."""
    for address, value, mark in walk(assignment.value, path, assignment.mark):
        if type(value) not in (int, float) or (address == path and type(default) in (int, float)):
            continue
        if isinstance(address[-1], int):  # a bare item has no name that could tell a text from an amount
            continue
        if mark and mark.spelling not in (None, printed(value)):
            is_lost = not _NAMES_AMOUNT.search(str(address[-1]))
        else:
            is_lost = abs(value) >= FIRST_EXPONENT and bool(_NAMES_TEXT.search(str(address[-1])))
        if is_lost:
            line = mark.line if mark else None
            yield Finding("number_spelling", ".".join(map(str, address)), assignment.layer, line, SPELLING_HINT)
