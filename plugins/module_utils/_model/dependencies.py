"""A chart's subcharts under the names that values know them by, and which of them Helm enables."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._base.errors import Failure
from .._base.yaml.scalars import key_text
from .chart import Chart
from .layers import Values
from .merge import merge
from .versions import in_range

_ABSENT = object()
_LATER_DOCUMENT = re.compile(rb"[\r\n]---")


class Subchart(NamedTuple):
    name: str  # its alias, if it has one: the key of its values
    chart: Chart
    folder: str  # under the parent's charts/
    entry: Mapping[str, Any]  # in the parent's list of dependencies; empty if it is not listed


def name_of(entry: Mapping[str, Any]) -> str:
    return str(entry.get("alias") or entry.get("name"))


def range_of(entry: Mapping[str, Any]) -> str:
    return "" if entry.get("version") is None else key_text(entry["version"])


def satisfies(chart: Chart, entry: Mapping[str, Any]) -> bool:
    return chart.name == str(entry.get("name")) and in_range(chart.version, range_of(entry))


def subcharts_of(chart: Chart) -> list[Subchart]:
    """Return the direct subcharts, enabled or not. One that fits no entry still counts, under its own name."""
    entries = chart.dependencies
    found = [
        Subchart(each.name, each, folder, next((entry for entry in entries if name_of(entry) == each.name), {}))
        for folder, each in chart.subcharts.items()
        if not any(satisfies(each, entry) for entry in entries)
    ]
    for entry in entries:
        folder = next((folder for folder, each in chart.subcharts.items() if satisfies(each, entry)), None)
        if folder is not None:
            found.append(Subchart(name_of(entry), chart.subcharts[folder], folder, entry))
    return found


def require_dependencies(chart: Chart) -> None:
    """Helm makes this check too, but only of the chart that it is given."""
    present = {each.name for each in chart.subcharts.values()}
    missing = sorted({str(entry.get("name")) for entry in chart.dependencies} - present)
    if missing:
        raise Failure(
            f'Chart "{chart.name}" lists dependencies that are not in its charts/ folder: {", ".join(missing)}. '
            'Set chart_tree to the folder that holds them, or run "helm dependency build".'
        )


def default_values(chart: Chart, helm_major: int) -> dict[str, Any]:
    """Return the chart's values.yaml as that Helm reads it. The caller must not change it."""
    documents = chart.defaults.documents(helm_major)
    return documents[0] if len(documents) == 1 else merge(documents)


def major_for_reading(chart: Chart, values: Values, installed: Callable[[], int]) -> int:
    """Return the Helm to read values as. Asking `installed` costs a process, so that is done only if they differ."""
    several = (each for each in chart.family() if _LATER_DOCUMENT.search(each.defaults.text))
    differs = values.readings[1:] or any(default_values(each, 3) != default_values(each, 4) for each in several)
    return installed() if differs else 4


def enabled_subcharts(
    root: Chart, merged: Mapping[str, Any], path: Sequence[Subchart] = (), helm_major: int = 4
) -> list[Subchart]:
    """Return the enabled subcharts of the chart that `path` leads to. `merged` holds the user's values for `root`."""
    chain = [root, *(step.chart for step in path)]
    prefix = [step.name for step in path]
    if any(chart.metadata.get("dependencies") is None for chart in chain):
        # Below a chart with no list of dependencies, Helm applies neither aliases nor conditions.
        return [Subchart(each.name, each, folder, {}) for folder, each in chain[-1].subcharts.items()]

    def switch(*keys: str) -> Any:
        # On its way down Helm lays each chart's defaults under the root's values, at the top level.
        found = (_look_up(chart, merged if chart is root else {}, keys, helm_major) for chart in chain)
        return next((value for value in found if value is not _ABSENT), None)

    def is_enabled(entry: Mapping[str, Any]) -> bool:
        for keys in conditions_of(entry):
            value = switch(*prefix, *keys)
            if isinstance(value, bool):
                return value
        tags = [value for value in (switch("tags", tag) for tag in tags_of(entry)) if isinstance(value, bool)]
        return any(tags) or not tags

    return [subchart for subchart in subcharts_of(chain[-1]) if is_enabled(subchart.entry)]


def conditions_of(entry: Mapping[str, Any]) -> list[list[str]]:
    """Helm keeps a space that follows a comma, so such a condition never applies."""
    return [condition.split(".") for condition in str(entry.get("condition") or "").strip().split(",") if condition]


def tags_of(entry: Mapping[str, Any]) -> list[str]:
    tags = entry.get("tags")
    return [str(tag) for tag in tags] if isinstance(tags, list) else []


def _look_up(root: Chart, merged: Mapping[str, Any], keys: Sequence[str], helm_major: int) -> Any:
    """Return one value of the coalesced tree, which is too costly to build for a large umbrella."""
    layers = [merged, default_values(root, helm_major)]
    # At this stage Helm has applied only the aliases of the top chart.
    below = {subchart.name: subchart.chart for subchart in subcharts_of(root)}
    for key in keys[:-1]:
        sections = list(_sections(layers, key))
        chart = below.get(key)
        below = {each.name: each for each in chart.subcharts.values()} if chart else {}
        if chart:
            inherited = [{"global": section} for section in _sections(layers, "global")]
            sections = [*inherited, *sections, default_values(chart, helm_major)]
        layers = sections
    return next((layer[keys[-1]] for layer in layers if keys[-1] in layer), _ABSENT)


def _sections(layers: Sequence[Mapping[str, Any]], key: str) -> Iterator[Mapping[str, Any]]:
    """Yield the maps under `key`, highest first. A null or a scalar on top hides them."""
    values = [layer[key] for layer in layers if key in layer]
    if values and isinstance(values[0], dict):
        yield from (value for value in values if isinstance(value, dict))


def import_rules(entry: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Return the dotted path in the subchart, and that in the parent, for each rule of a dependency's import-values."""
    rules = entry.get("import-values")
    if not isinstance(rules, list):
        return []
    return [
        (str(x.get("child")), str(x.get("parent"))) if isinstance(x, Mapping) else (f"exports.{x}", ".") for x in rules
    ]
