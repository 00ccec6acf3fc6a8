"""Splits an umbrella into pieces that Helm can install one by one, with the user's files as they are.

A piece is the umbrella pruned to one subchart, so Helm itself works out globals, aliases and nulls. It holds only
what can affect its output, so that its digest and its view of the values change only when they must.
`find_reach` tells what that is, and errs on the side of too much.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from .._base.errors import Failure
from .._base.yaml.writer import write_document
from .._helm.client import Helm
from .._model.chart import Chart
from .._model.dependencies import (
    Subchart,
    conditions_of,
    enabled_subcharts,
    major_for_reading,
    name_of,
    require_dependencies,
    subcharts_of,
)
from .._model.layers import Values
from .._model.merge import KeyPath
from .._templates.reach import Namespace, Reach, find_reach
from .._templates.run import ANY
from .._templates.texts import data_of, files_with_actions, is_partial, strings_in, templates_of
from . import schema
from .shared import Member, borrowed, members, namespace_of, refusals
from .unused_files import strip_unused_files
from .values_stub import Read, all_values, imports, reads_in, values_stub, without_templates
from .view import View


@dataclass(frozen=True, eq=False)
class Piece:
    subchart: str | None  # its alias; None for the parent
    chart: Chart
    visible: Callable[[Mapping[str, Any]], dict[str, Any]]  # picks the user's merged values that can affect it
    digest: str  # of `chart`, without the refusals that no call can reach


def split_umbrella(chart: Chart, values: Values, helm: Helm) -> list[Piece]:
    """Return the parent's piece, and then one for each enabled subchart that makes objects."""
    require_dependencies(chart)
    helm_major = major_for_reading(chart, values, lambda: helm.major)
    umbrella = _Umbrella(chart, values.merged(helm_major), helm_major)
    pieces = [umbrella.subchart_piece(each) for each in umbrella.enabled if each.name in umbrella.deployable]
    return [umbrella.parent_piece(), *pieces]


class _Umbrella:
    def __init__(self, chart: Chart, merged: Mapping[str, Any], helm_major: int) -> None:
        self.chart, self.merged, self.helm_major = chart, merged, helm_major
        self.subcharts = subcharts_of(chart)
        for name, count in Counter(each.name for each in self.subcharts).items():
            if count > 1:
                raise Failure(
                    f'Chart "{chart.name}" has {count} subcharts named "{name}". Remove one, or use an alias.'
                )
        self.deployable = [each.name for each in self.subcharts if _makes_objects(each.chart)]
        self.enabled = enabled_subcharts(chart, merged, (), helm_major)
        self.members = {each.name: list(members(chart, merged, [each], helm_major)) for each in self.enabled}
        self.namespace = namespace_of([Member("", chart), *(one for some in self.members.values() for one in some)])
        self.schemas = schema.split_schema(chart, self.deployable)

    def subchart_piece(self, subchart: Subchart) -> Piece:
        keys = ("global", subchart.name)
        siblings = (each for each in self.enabled if each is not subchart)
        stubs, paths = self._stubs(
            {read for each in siblings for read in imports(self.chart, each, keys, self.helm_major)}
        )
        view = View(frozenset({("global",), *all_values(subchart), *paths}))
        charts = {member.chart for member in self.members[subchart.name]}
        templates = {text for chart in charts for _, text in templates_of(chart)}
        texts = {subchart.name, *self._value_texts(view), *data_of([*charts, *(each.chart for each in stubs.values())])}
        own = namespace_of(self.members[subchart.name])
        reach = find_reach(templates, texts, own, self.namespace)
        if not (reach.reads("Subcharts") or reach.reads("Chart", "Dependencies")):
            subchart = strip_unused_files(subchart)
        # The subchart cannot see the parent's version, so a new one is no reason to upgrade it.
        metadata = {
            **_pick(self.chart.metadata, "apiVersion", "name", "kubeVersion"),
            **_pick(subchart.chart.metadata, "version", "appVersion", "description"),
        }
        files = borrowed(reach.names, own, self.namespace)
        chart = self._chart(subchart.name, metadata, files, {**stubs, subchart.name: subchart}, view)
        return self._piece(subchart.name, chart, view, reach, own)

    def parent_piece(self) -> Piece:
        """The parent may read the values of subcharts, and those values may be templates that read more."""
        entries = [each.entry for each in self.subcharts]
        switches = {tuple(keys) for entry in entries for keys in conditions_of(entry) if keys[0] != "global"}
        hidden = frozenset({("tags",), *switches, *((each.name,) for each in self.subcharts)})
        found = {read for each in self.enabled for read in imports(self.chart, each, None, self.helm_major)}
        rules = self.schemas.get(None, b"")
        found |= {Read(path) for path in hidden if schema.constrains(rules, path[0])}
        templates, own = [text for _, text in templates_of(self.chart)], namespace_of([Member("", self.chart)])
        data: set[str | bytes] = set()
        while True:
            stubs, paths = self._stubs(found)
            view = View(frozenset({*paths, *(read.path for read in found)}), hidden)
            charts = [each.chart for each in stubs.values()]
            data |= {*stubs, *self._value_texts(view), *data_of(charts)}
            reach = find_reach(templates, data, own, self.namespace, with_values=True)
            more = set(reads_in(reach))
            # A README may quote code, so plain files count only if a template opens some.
            opened = [
                *([self.chart] if reach.reads("Files") else []),
                *(charts if reach.reads("Subcharts", ANY, "Files") else []),
            ]
            contents = {text for chart in opened for text in files_with_actions(chart)}
            if more <= found and contents <= data:
                break
            found |= more
            data |= contents
        self._require_no_crd_files(reach)
        files = borrowed(reach.names, own, self.namespace)
        kept = {path: text for path, text in self.chart.files.items() if not path.startswith("requirements.")}
        chart = self._chart(None, self.chart.metadata, {**kept, **files}, stubs, view)
        if any(reach.reads("Chart", "Dependencies", ANY, field) for field in self._rewritten_fields(chart)):
            hollow = {folder: without_templates(each) for folder, each in self.chart.subcharts.items()}
            chart = Chart({**self.chart.files, **files}, hollow)
        return self._piece(None, chart, view, reach, own)

    def _rewritten_fields(self, piece: Chart) -> set[str]:
        """Return the fields of .Chart.Dependencies that a parent's piece would show wrongly."""
        original = {each.name: each.entry for each in self.enabled}
        if not all(original.get(name_of(entry)) for entry in piece.dependencies):
            return {ANY}
        pairs = [(entry, original[name_of(entry)]) for entry in piece.dependencies]
        keys = ("version", "repository", "condition", "tags", "alias")
        return {key.title() for key in keys if any(new.get(key) != old.get(key) for new, old in pairs)}

    def _require_no_crd_files(self, reach: Reach) -> None:
        """The parent cannot be shown a subchart's crds/, because Helm would install them with it."""
        for each in self.enabled:
            has_crds = any(path.startswith("crds/") for path in each.chart.files)
            opens = has_crds and not reach.everything and reach.reads("Subcharts", each.name, "Files")
            globs = reach.reads("Subcharts", each.name, "Files", "Glob")
            if opens and (globs or any("crds" in text for text in reach.strings)):
                raise Failure(
                    f'Chart "{self.chart.name}" may read the crds/ folder of subchart "{each.name}", which split '
                    "puts in another release. Move that template to the subchart, or turn split off."
                )

    def _piece(self, name: str | None, chart: Chart, view: View, reach: Reach, own: Namespace) -> Piece:
        return Piece(name, chart.with_files(refusals(reach.names, own, self.namespace)), view.of, chart.digest)

    def _stubs(self, found: Collection[Read]) -> tuple[dict[str, Subchart], set[KeyPath]]:
        stubs, paths = {}, set()
        for each in self.enabled:
            own = [read for read in found if read.path[:1] in ((), (each.name,))]
            if own:
                stubs[each.name], more = values_stub(each, own)
                paths |= more
        return stubs, paths

    def _value_texts(self, view: View) -> set[str]:
        documents = (self.merged, *self.chart.defaults.documents(4))
        return {self.chart.name, *strings_in([view.of(values) for values in documents])}

    def _chart(
        self,
        name: str | None,
        metadata: Mapping[str, Any],
        files: Mapping[str, bytes],
        subcharts: Mapping[str, Subchart],
        view: View,
    ) -> Chart:
        inside = [subcharts[each.name] for each in self.enabled if each.name in subcharts]
        charts = {each.name: each.chart for each in inside}
        if self.chart.metadata.get("dependencies") is not None:
            # Helm finds a dependency by its chart's name, which the aliases of one chart share.
            for each in inside:
                if sum(other.chart.name == each.chart.name for other in inside) > 1:
                    charts[each.name] = each.chart.with_metadata(name=each.name)
            metadata = {**metadata, "dependencies": [_entry(each, charts[each.name]) for each in inside]}
        files = {**files, "Chart.yaml": write_document(metadata).encode(), "values.yaml": view.values_file(self.chart)}
        if name in self.schemas:
            files[schema.FILE] = self.schemas[name]
        # Helm passes over a folder under charts/ whose name starts with an underscore, as an alias may.
        return Chart(files, {f"x{key}" if key[0] == "_" else key: charts[key] for key in charts})


def _entry(subchart: Subchart, chart: Chart) -> dict[str, Any]:
    """Return the dependency without its condition, which is decided and may depend on a sibling's defaults."""
    alias = {"alias": subchart.name} if subchart.name != chart.name else {}
    return {"name": chart.name, "version": chart.version, **alias, **_pick(subchart.entry, "import-values")}


def _pick(mapping: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: mapping[key] for key in keys if key in mapping}


def _makes_objects(chart: Chart) -> bool:
    return any(
        any(not is_partial(path) and not path.endswith("NOTES.txt") for path, _ in templates_of(each))
        or any(path.startswith("crds/") for path in each.files)
        for each in chart.family()
    )
