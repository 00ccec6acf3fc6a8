"""A mistake in the user's values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._model.layers import Values
from .._model.origin import Origin
from .._model.policy import FindingRule

OVERRULED = "overruled"  # this order may be meant, so strict_values lets it pass


class Finding(NamedTuple):
    kind: str
    key: str  # dotted; empty if the finding is about a whole file
    layer: str
    line: int | None  # None for inline values and --set options
    hint: str  # never quotes a value
    variable: str | None = None  # the inventory layer; `layer` is then its file, or its name if the file is unknown

    def traced(self, values: Values) -> Finding:
        """Returns the finding with the place in the inventory, if it stands in a generated file."""
        return self.at(values.origin_of(self.layer, self.line))

    def at(self, origin: Origin | None) -> Finding:
        if origin is None:
            return self
        return self._replace(layer=origin.file or origin.variable, line=origin.line, variable=origin.variable)

    def __str__(self) -> str:
        where = f"{self.layer}, line {self.line}" if self.line else self.layer
        if self.variable not in (None, self.layer):
            where += f" ({self.variable})"
        return " ".join(f"{': '.join(filter(None, (where, self.key, self.hint)))} [{self.kind}]".splitlines())


def without_ignored(findings: Iterable[Finding], rules: Sequence[FindingRule]) -> list[Finding]:
    return [each for each in dict.fromkeys(findings) if not any(rule.covers(each.kind, each.key) for rule in rules)]
