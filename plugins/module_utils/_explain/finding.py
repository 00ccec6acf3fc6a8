"""A mistake in the user's values."""

from __future__ import annotations

from typing import NamedTuple


class Finding(NamedTuple):
    kind: str
    key: str  # dotted; empty if the finding is about a whole file
    layer: str
    line: int | None  # None for inline values and --set options
    hint: str  # never quotes a value

    def __str__(self) -> str:
        where = f"{self.layer}, line {self.line}" if self.line else self.layer
        return " ".join(f"{': '.join(filter(None, (where, self.key, self.hint)))} [{self.kind}]".splitlines())
