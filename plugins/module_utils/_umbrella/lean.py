"""Takes out of a subchart what costs Helm time and reaches no manifest.

A platform nests the same libraries hundreds of times. Helm parses each copy, copies all values once for each chart
that lists dependencies, and copies every file byte by byte whenever a template calls deepCopy on its context.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._chart.dependencies import default_values, subcharts_of
from .._chart.model import Chart
from .._values.merge import scalars
from . import schema
from .shared import is_partial, templates_of

_SETTINGS = ("alias", "condition", "tags", "import-values")
_READ_BY_HELM = ("Chart.yaml", "requirements.yaml", "values.yaml", schema.FILE, "templates/", "crds/")
_LOOKS_INTO_CHARTS = re.compile(rb"Subcharts|\.Dependencies")


def looks_into_charts(text: bytes) -> bool:
    """Whether a template could notice what `lean` takes out."""
    return b"{{" in text and bool(_LOOKS_INTO_CHARTS.search(text))


def lean(top: Chart) -> Chart:
    depths: dict[bytes, int] = {}
    for depth, text in _certain_partials(top, 0):
        depths[text] = min(depth, depths.get(text, depth))
    done: dict[tuple[Chart, int], Chart] = {}

    def visit(chart: Chart, level: int) -> Chart:
        if (chart, level) not in done:
            files = dict(chart.files)
            # With no manifest of its own, it is never the chart behind .Files or .Template.BasePath.
            if all(is_partial(path) for path, _ in templates_of(chart)):
                files = {
                    path: text
                    for path, text in files.items()
                    if path.startswith(_READ_BY_HELM)
                    and not (is_partial(path) and depths.get(text, _depth(level, path)) < _depth(level, path))
                }
            result = Chart(files, {folder: visit(each, level + 1) for folder, each in chart.subcharts.items()})
            # The top one keeps its list, which decides whether Helm 4 keeps nulls among the defaults below it.
            idle = level and chart.dependencies and _lists_are_idle(chart)
            done[chart, level] = result.with_metadata(dependencies=None) if idle else result
        return done[chart, level]

    return visit(top, 0)


def _depth(level: int, path: str) -> int:
    return 2 * level + path.count("/")


def _certain_partials(chart: Chart, level: int) -> Iterator[tuple[int, bytes]]:
    """Those that no value can disable. A deeper copy of one never wins."""
    yield from ((_depth(level, path), text) for path, text in templates_of(chart) if is_partial(path))
    for each in subcharts_of(chart):
        if not (each.entry.get("condition") or each.entry.get("tags")):
            yield from _certain_partials(each.chart, level + 1)


def _lists_are_idle(chart: Chart) -> bool:
    """Whether the lists of dependencies in this family do nothing but name the charts that are there."""
    if any(entry.get(key) for each in chart.family() for entry in each.dependencies for key in _SETTINGS):
        return False
    # A list also orders them, which matters because Helm lets one's deeply nested globals leak into the next.
    groups = (each.subcharts.values() for each in chart.family() if len(each.subcharts) > 1)
    return all(sum(map(_has_deep_globals, siblings)) < 2 for siblings in groups)


def _has_deep_globals(chart: Chart) -> bool:
    return any(len(path) > 2 for each in chart.family() for path, _ in scalars(default_values(each).get("global")))
