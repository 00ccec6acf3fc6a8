"""The part of an umbrella's values that one piece can see."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from .._base.yaml.writer import write_document
from .._model.chart import Chart
from .._model.merge import KeyPath, merge


class View(NamedTuple):
    shown: frozenset[KeyPath]
    hidden: frozenset[KeyPath] = frozenset({()})  # what is in neither set is shown

    def of(self, values: Mapping[str, Any], keep_emptied: bool = False) -> dict[str, Any]:
        return merge([_without(values, self.hidden), _only(values, self.shown, keep_emptied)])

    def values_file(self, chart: Chart) -> bytes:
        """Return the chart's values.yaml, cut down to this view."""
        # A template fails if the map that it looks into is missing.
        documents = (self.of(document or {}, keep_emptied=True) for document in chart.defaults.stream.documents)
        return "---\n".join(map(write_document, documents)).encode()


def _below(paths: Collection[KeyPath]) -> dict[str, set[KeyPath]]:
    below: dict[str, set[KeyPath]] = {}
    for path in paths:
        below.setdefault(path[0], set()).add(path[1:])
    return below


def _only(value: Any, paths: Collection[KeyPath], keep_emptied: bool) -> Any:
    if () in paths or not isinstance(value, Mapping):
        return value
    below = _below(paths)
    parts = {key: _only(item, below[key], keep_emptied) for key, item in value.items() if key in below}
    return {key: part for key, part in parts.items() if keep_emptied or part != {} or () in below[key]}


def _without(values: Mapping[str, Any], paths: Collection[KeyPath]) -> dict[str, Any]:
    if () in paths:
        return {}
    below, kept = _below(paths), {}
    for key, item in values.items():
        if key not in below or not (() in below[key] or isinstance(item, Mapping)):
            kept[key] = item
        elif rest := _without(item, below[key]):
            kept[key] = rest
    return kept
