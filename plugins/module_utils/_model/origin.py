"""Leads from a line of a generated file back to the variable that set it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple


class Origin(NamedTuple):
    variable: str
    file: str  # on the controller; empty if Ansible does not know it
    line: int | None


Origins = Mapping[str, Origin]  # by dotted key, maps included


class KeysByLine:
    def __init__(self, document: Any) -> None:
        pairs = sorted(_lines_and_keys(document, ""))
        self._lines, self._keys = [line for line, _ in pairs], [key for _, key in pairs]

    def at(self, line: int) -> str:
        """A line inside a list or a long string belongs to the key above it."""
        index = bisect_right(self._lines, line)
        return self._keys[index - 1] if index else ""


def _lines_and_keys(values: Any, prefix: str) -> Iterator[tuple[int, str]]:
    for key, mark in getattr(values, "marks", {}).items():
        yield mark.line, prefix + key
        if isinstance(values.get(key), dict):
            yield from _lines_and_keys(values[key], f"{prefix}{key}.")
