"""Takes out of a subchart what costs Helm time and reaches no manifest.

A platform nests the same libraries hundreds of times. Helm parses each copy, copies all values once for each chart
that lists dependencies, and copies every file byte by byte whenever a template calls deepCopy on its context.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from math import inf

from .._model.chart import Chart
from .._model.dependencies import Subchart, subcharts_of
from .._templates.texts import is_partial, templates_of
from . import schema
from .fixed_dependencies import premerged_files

_READ_BY_HELM = ("Chart.yaml", "requirements.yaml", "values.yaml", schema.FILE, "templates/", "crds/")


def strip_unused_files(subchart: Subchart) -> Subchart:
    top = subchart.chart
    depths: dict[bytes, int] = {}
    for depth, text in _unconditional_partials(top, 0):
        depths[text] = min(depth, depths.get(text, depth))

    @cache
    def visit(chart: Chart, level: int, aliased: bool) -> Chart:
        files = chart.files
        # With no manifest of its own, it is never the chart behind .Files or .Template.BasePath.
        if all(is_partial(path) for path, _ in templates_of(chart)):
            files = {
                path: text
                for path, text in files.items()
                if path.startswith(_READ_BY_HELM)
                and not (is_partial(path) and _depth(level, path) > depths.get(text, inf))
            }
        # Below an alias, Helm 3 gives templates other paths if a list of dependencies is missing.
        settled = premerged_files(chart) if level and not aliased else None
        if settled:
            files = {path: text for path, text in {**files, **settled}.items() if path != "requirements.yaml"}
        renamed = {each.folder for each in subcharts_of(chart) if aliased or each.name != each.chart.name}
        return Chart(files, {key: visit(each, level + 1, key in renamed) for key, each in chart.subcharts.items()})

    return subchart._replace(chart=visit(top, 0, subchart.name != top.name))


def _depth(level: int, path: str) -> int:
    return 2 * level + path.count("/")


def _unconditional_partials(chart: Chart, level: int) -> Iterator[tuple[int, bytes]]:
    """Yield the partials that no value can disable. A deeper copy of one never wins."""
    yield from ((_depth(level, path), text) for path, text in templates_of(chart) if is_partial(path))
    for each in subcharts_of(chart):
        if not (each.entry.get("condition") or each.entry.get("tags")):
            yield from _unconditional_partials(each.chart, level + 1)
