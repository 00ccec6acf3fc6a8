"""Keeps a chart's defaults out of a map that a layer replaces with `key=`.

A null removes a default of the top chart on every Helm. In a subchart or a global it does not: Helm 3.14 ignores the
null, and later versions hand it to the templates if only the parent had the key. So those defaults leave the copy of
the chart that Helm gets.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from .._base.yaml.writer import write_document
from .._model.chart import Chart
from .._model.dependencies import subcharts_of
from .._model.merge import KeyPath
from .._model.places import Place

Maps = Mapping[KeyPath, Mapping[str, Any]]  # the final content of each replaced map


def without_replaced(chart: Chart, root: Place, maps: Maps) -> Chart:
    everywhere = dict(maps)
    for path, kept in maps.items():
        if "global" in path:
            start = path.index("global")
            owner = root.at(path[:start])
            everywhere.update({(*each.path, *path[start:]): kept for each in owner.family})
    shared = {*root.subcharts, "global"} if root.subcharts else set()
    return _stripped(chart, everywhere, {path for path in maps if path[0] not in shared})


def nulls_for(place: Place, kept: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a null for each default at `place` that is not among the `kept` keys."""
    nulls: dict[str, Any] = {}
    for key, assignments in place.assignments.items():
        default = assignments[0]
        if key not in kept:
            if default.value is not None and not default.descent:
                nulls[key] = None
        elif isinstance(kept[key], dict) and (inner := nulls_for(place.child(key), kept[key])):
            nulls[key] = inner
    return nulls


def _stripped(chart: Chart, maps: Maps, by_null: set[KeyPath]) -> Chart:
    documents = chart.defaults.stream.documents if maps else []
    edited = documents
    for path, kept in maps.items():
        edited = [_within(each, path, kept, path in by_null) for each in edited]
    if edited != documents:
        chart = chart.with_files({"values.yaml": "---\n".join(write_document(x or {}) for x in edited).encode()})
    below: dict[str, dict[KeyPath, Mapping[str, Any]]] = defaultdict(dict)
    for path, kept in maps.items():
        if path[1:]:
            below[path[0]][path[1:]] = kept
    subcharts = subcharts_of(chart) if below else []
    new = {each.name: _stripped(each.chart, below.get(each.name, {}), set()) for each in subcharts}
    for folder in dict.fromkeys(each.folder for each in subcharts if new[each.name] is not each.chart):
        chart = _with_subchart(
            chart, folder, {each.name: new[each.name] for each in subcharts if each.folder == folder}
        )
    return chart


def _with_subchart(parent: Chart, folder: str, by_name: Mapping[str, Chart]) -> Chart:
    """Aliases share one chart. One whose defaults now differ gets a copy, which Helm finds by the alias as its name."""
    charts = list(by_name.values())
    if len({each.digest for each in charts}) == 1:
        return Chart(parent.files, {**parent.subcharts, folder: charts[0]})
    original = parent.subcharts[folder]
    staying = by_name.get(original.name, original)  # a dependency without an alias cannot take another name
    moved = {name: each for name, each in by_name.items() if each is not staying}
    subcharts = {**parent.subcharts, folder: staying}
    if len(moved) == len(by_name):
        del subcharts[folder]
    for name, each in moved.items():
        subcharts[f"{folder}-{name}"] = each.with_metadata(name=name)
    entries = [{**x, "name": x["alias"]} if x.get("alias") in moved else x for x in parent.dependencies]
    return Chart(parent.files, subcharts).with_metadata(dependencies=entries)


def _within(values: Any, path: KeyPath, kept: Any, only_nulls: bool) -> Any:
    """No null removes a default that is itself null on every Helm, so those go in any case."""
    if not (isinstance(values, dict) and isinstance(kept, dict)):
        return values
    if path:
        key = path[0]
        return {**values, key: _within(values[key], path[1:], kept, only_nulls)} if key in values else values
    staying = (key for key, item in values.items() if key in kept or (only_nulls and item is not None))
    return {key: _within(values[key], (), kept.get(key), only_nulls) for key in staying}
