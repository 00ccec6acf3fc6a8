"""Ansible turns 1.10 into 1.1 before any module sees it. The controller tells the module what the user wrote."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

# A `Spelling` belongs to one of these layers, or to the template whose path it names.
GENERATED_FILE, INLINE_VALUES, SETTINGS = "generated", "values", "set_values"
FIRST_EXPONENT = 1_000_000  # a template prints this number from a file as 1e+06


class Spelling(NamedTuple):
    """This says how a number or a boolean was written in a file that Ansible read."""

    layer: str
    key: Sequence[str]  # without the indexes of lists; an expression may have moved the value above or below it
    read: str  # what Ansible made of it, as Python prints it
    written: str
    name: str  # of the variable or the key that holds it
    file: str
    line: int | None

    def may_be(self, key: Sequence[str], value: Any) -> bool:
        """Says whether a layer's `value` at `key` is this one, or a text into which a template has put it."""
        if self.read in ("True", "False"):  # any number of switches are equal
            return list(key) == list(self.key) and str(value) == self.read
        if any(mine != other for mine, other in zip(self.key, key)):
            return False
        if isinstance(value, str):
            return self.read != self.written and bool(re.search(rf"(?<!\d){re.escape(self.read)}(?!\d)", value))
        return str(value) == self.read


def printed(value: float) -> str:
    """Returns a number or a boolean as a chart's template prints it, except for the exponent of a large number."""
    return str(value).lower().removesuffix(".0")
