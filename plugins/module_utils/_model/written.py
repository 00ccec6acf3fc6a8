"""Ansible turns 1.10 into 1.1 before any module sees it. The controller tells the module what the user wrote."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from .edit_keys import unsigned

# A `Spelling` belongs to one of these layers, or to the template whose path it names.
GENERATED_FILE, INLINE_VALUES, SETTINGS = "generated", "values", "set_values"
FIRST_EXPONENT = 1_000_000  # a template prints this number from a file as 1e+06


def with_exponent(number: float) -> str:
    """Return how a template prints a number from FIRST_EXPONENT on, without its sign."""
    digits, _, exponent = f"{Decimal(repr(abs(float(number)))).normalize():e}".partition("e")
    return f"{digits}e+{int(exponent or 0):02d}"


class Spelling(NamedTuple):
    """This says how a number or a boolean was written in a file that Ansible read."""

    layer: str
    key: Sequence[str]  # without the indexes of lists; an expression may have moved the value above or below it
    read: str  # what Ansible made of it, as Python prints it
    written: str
    name: str  # of the variable or the key that holds it
    file: str
    line: int | None
    literal_lines: Sequence[str] = ()  # those of a template that have this number without any expression

    def may_be(self, key: Sequence[str], value: Any) -> bool:
        """Says whether a layer's `value` at `key` is this one, or a text into which a template has put it."""
        if self.read in ("True", "False"):  # any number of switches are equal
            return unsigned(key) == unsigned(self.key) and str(value) == self.read
        if any(mine != other for mine, other in zip(unsigned(self.key), unsigned(key))):
            return False
        if isinstance(value, str):
            lines = value.splitlines() if self.read != self.written else ()
            return any(self.stands_in(line) and not self._is_literal(key, line.strip()) for line in lines)
        return str(value) == self.read

    def stands_in(self, text: str) -> bool:
        """A part of a longer number, such as the 0.1 of 127.0.0.1, does not count."""
        return bool(re.search(rf"(?<!\d)(?<!\d\.){re.escape(self.read)}(?!\.?\d)", text))

    def _is_literal(self, key: Sequence[str], text: str) -> bool:
        """The same text under another key says nothing about this one."""
        for line in self.literal_lines:
            entry = re.match(r"""[-\s]*["']?([\w./-]+)["']?:\s""", line)
            if text in line and (text == line or not entry or entry[1] in key):
                return True
        return False


def printed(value: float) -> str:
    """Returns a number or a boolean as a chart's template prints it, except for the exponent of a large number."""
    return str(value).lower().removesuffix(".0")
