"""A mistake in the user's values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._model.policy import FindingRule

OVERRULED = "overruled"  # this order may be meant, so strict_values lets it pass


class Finding(NamedTuple):
    kind: str
    key: str  # dotted; empty if the finding is about a whole file
    layer: str
    line: int | None  # None for inline values and --set options
    hint: str  # never quotes a value

    def __str__(self) -> str:
        where = f"{self.layer}, line {self.line}" if self.line else self.layer
        return " ".join(f"{': '.join(filter(None, (where, self.key, self.hint)))} [{self.kind}]".splitlines())


def without_ignored(findings: Iterable[Finding], rules: Sequence[FindingRule]) -> list[Finding]:
    return [each for each in dict.fromkeys(findings) if not any(rule.covers(each.kind, each.key) for rule in rules)]
