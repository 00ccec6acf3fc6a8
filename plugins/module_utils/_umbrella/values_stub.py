"""A subchart as it appears in another piece: it renders nothing, and supplies the values that are read from it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from .._base.yaml.writer import write_document
from .._model.chart import Chart
from .._model.dependencies import Subchart, default_values, import_rules, subcharts_of, tags_of
from .._model.manifest import dig
from .._model.merge import KeyPath
from .._templates.reach import Reach
from .._templates.run import ANY, WHOLE
from . import schema
from .unused_files import strip_unused_files
from .view import View

_METHODS_OF_VALUES = ("AsMap", "YAML", "Table", "PathValue")


class Read(NamedTuple):
    path: KeyPath  # in the values; empty for all of them
    whole_chart: bool = False  # through .Subcharts, which also offers a subchart's metadata and files


def reads_in(reach: Reach) -> Iterator[Read]:
    """Yield what the parent's templates read. A map that they only test counts whole, since any key makes it true."""
    if reach.reads("Chart", "Dependencies"):
        yield Read((), whole_chart=True)
    for root, *steps in reach.paths:
        path = tuple(takewhile(lambda step: step not in (ANY, WHOLE, *_METHODS_OF_VALUES), steps))
        if root == "Values":
            yield Read(path)
        elif root == "Subcharts":
            yield Read(path[:1], whole_chart=True)


def all_values(subchart: Subchart) -> set[KeyPath]:
    """Return the paths in the umbrella's values that decide a subchart's own."""
    entries = (entry for chart in subchart.chart.family() for entry in chart.dependencies)
    return {(subchart.name,), *(("tags", tag) for entry in entries for tag in tags_of(entry))}


def values_stub(subchart: Subchart, reads: Collection[Read]) -> tuple[Subchart, set[KeyPath]]:
    """Return a chart that supplies the values in `reads`, and the paths in the umbrella's values that decide them."""
    chart, paths = subchart.chart, {read.path[1:] for read in reads}
    nested = {name for each in subcharts_of(chart) for name in (each.name, each.chart.name)}
    imports_values = any(entry.get("import-values") for entry in chart.dependencies)
    if imports_values or any(not path or path[0] in nested for path in paths):
        if any(read.whole_chart for read in reads):
            return subchart._replace(chart=without_templates(chart)), all_values(subchart)
        return strip_unused_files(subchart._replace(chart=chart.values_only())), all_values(subchart)
    metadata = write_document({"apiVersion": "v2", "name": chart.name, "version": "0.0.0"}).encode()
    files = {"Chart.yaml": metadata, "values.yaml": View(frozenset(paths)).values_file(chart)}
    return subchart._replace(chart=Chart(files)), {read.path for read in reads}


def without_templates(chart: Chart) -> Chart:
    """Return a chart that renders nothing, and shows its parent the same values, metadata and files."""
    left_out = ("templates/", "crds/", schema.FILE)
    return chart.edit_files(lambda each: {path: x for path, x in each.files.items() if not path.startswith(left_out)})


def _supplied_keys(chart: Chart) -> set[str]:
    """Return the top-level keys that the chart's own subcharts fill."""
    targets = (target.partition(".")[0] for entry in chart.dependencies for _, target in import_rules(entry))
    return {*targets, *(each.name for each in subcharts_of(chart))}


def imports(parent: Chart, subchart: Subchart, keys: Collection[str] | None, helm_major: int) -> Iterator[Read]:
    """Yield what import-values takes from the subchart for these top-level keys of the parent, or for any if None."""
    for child, target in import_rules(subchart.entry):
        path = (subchart.name, *child.split("."))
        targets: list[Any] = [{target.partition(".")[0]: None}]
        if target == ".":
            upper, lower = (default_values(each, helm_major) for each in (parent, subchart.chart))
            # What nested charts supply is not among these defaults, so it may hold any key.
            supplied = path[1] in _supplied_keys(subchart.chart)
            targets = [] if supplied else [dig(upper, *path), dig(lower, *path[1:])]
        known = [each for each in targets if isinstance(each, dict)]
        if keys is None or not known or any(key in each for each in known for key in keys):
            yield Read(path)
