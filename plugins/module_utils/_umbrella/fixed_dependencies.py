"""Does ahead of time what Helm does for a plain list of dependencies, so that the list can go.

For every chart with such a list, Helm copies the values of the whole release. All that it gains is the defaults of
the subcharts, merged into the chart's own.
"""

from __future__ import annotations

import json
import re
from functools import cache
from typing import Any

from .._base.yaml.writer import write_document
from .._model.chart import Chart
from .._model.dependencies import default_values
from .._model.merge import merge, scalars

_SETTINGS = ("alias", "condition", "tags", "import-values")
_RAW_BREAKS_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class _NotPlain(Exception):
    """The values have a shape whose merging is left to Helm."""


@cache
def premerged_files(chart: Chart) -> dict[str, bytes] | None:
    """Return Chart.yaml and values.yaml without the list of dependencies, or None if there is no plain list."""
    if not chart.dependencies or not all(map(_is_plain, chart.family())):
        return None
    try:
        values = _merged_defaults(chart)
    except _NotPlain:
        return None
    metadata = {**chart.metadata, "dependencies": None}
    return {"Chart.yaml": write_document(metadata).encode(), "values.yaml": _as_json(values)}


def _as_json(values: dict[str, Any]) -> bytes:
    """JSON is many times faster to write than YAML. Helm takes no escaped emoji, and no raw control character."""
    text = json.dumps(values, ensure_ascii=False)
    return (_RAW_BREAKS_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n").encode()


@cache
def _is_plain(chart: Chart) -> bool:
    if any(entry.get(key) for entry in chart.dependencies for key in _SETTINGS) or chart.defaults.stream.documents[1:]:
        return False
    # A list also orders the subcharts, which matters because one's deeply nested globals leak into the next.
    return len(chart.subcharts) < 2 or sum(map(_has_deep_globals, chart.subcharts.values())) < 2


def _defaults(chart: Chart) -> dict[str, Any]:
    """Return the defaults of a plain chart. They are one document, which every Helm reads alike."""
    return default_values(chart, 4)


def _has_deep_globals(chart: Chart) -> bool:
    return any(len(path) > 2 for each in chart.family() for path, _ in scalars(_defaults(each).get("global")))


@cache
def _merged_defaults(chart: Chart) -> dict[str, Any]:
    values = _defaults(chart)
    return _descend(chart, merge([values])) if chart.dependencies else values


def _descend(chart: Chart, values: dict[str, Any]) -> dict[str, Any]:
    for subchart in chart.subcharts.values():
        section = values.setdefault(subchart.name, {})
        if not isinstance(section, dict):
            raise _NotPlain
        _hand_down(values.get("global", {}), section.setdefault("global", {}))
        _descend(subchart, _fill(section, merge([_merged_defaults(subchart)])))
    return values


def _hand_down(upper: Any, lower: Any) -> None:
    if not (isinstance(upper, dict) and isinstance(lower, dict)):
        raise _NotPlain
    for key, value in upper.items():
        if isinstance(value, dict) and isinstance(lower.get(key, {}), dict):
            lower[key] = _fill(dict(value), lower.get(key, {}))  # a shallow copy, as Helm's is
        elif not isinstance(value, dict) and not isinstance(lower.get(key), dict):
            lower[key] = value


def _fill(values: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    for key, default in defaults.items():
        if (
            isinstance(values.setdefault(key, default), dict)
            and isinstance(default, dict)
            and values[key] is not default
        ):
            _fill(values[key], default)
    return values
