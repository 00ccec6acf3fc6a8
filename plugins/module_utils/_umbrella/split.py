"""Splits an umbrella into pieces that Helm can install one by one, with the user's files as they are.

A piece is the umbrella pruned to one subchart, so Helm itself works out globals, aliases and nulls. It holds only
what can affect its output, so that its digest and its view of the values change only when they must.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .._chart.dependencies import Subchart, conditions_of, enabled_subcharts, require_dependencies, subcharts_of
from .._chart.model import Chart
from .._errors import Failure
from .._system.workbench import Workbench
from .._values.layers import Values
from .._values.merge import KeyPath, scalars
from .._yaml.writer import write_document
from . import schema
from .lean import lean, looks_into_charts
from .shared import Member, Namespace, bodies_of, borrowed, is_partial, members, namespace_of, reached, templates_of
from .standin import all_values, imports, stand_in
from .templates import Read, code, reads
from .view import View


@dataclass(frozen=True, eq=False)
class Piece:
    subchart: str | None  # its alias; None for the parent
    chart: Chart
    view: View

    def visible(self, merged: Mapping[str, Any]) -> dict[str, Any]:
        """The part of the user's merged values that can affect this piece."""
        return self.view.of(merged)


@dataclass(frozen=True)
class Split:
    pieces: list[Piece]  # the parent's first
    disabled: list[str]  # subcharts that would get a piece if they were enabled


def split_umbrella(chart: Chart, values: Values, bench: Workbench) -> Split:
    require_dependencies(chart)
    umbrella = _Umbrella(chart, values.merged(bench.helm.major) if values.readings[1:] else values.readings[0])
    pieces = [umbrella.subchart_piece(each) for each in umbrella.enabled if each.name in umbrella.deployable]
    disabled = [name for name in umbrella.deployable if name not in umbrella.members]
    return Split([umbrella.parent_piece(), *pieces], disabled)


class _Umbrella:
    def __init__(self, chart: Chart, merged: Mapping[str, Any]) -> None:
        self.chart, self.merged = chart, merged
        self.subcharts = subcharts_of(chart)
        for name, count in Counter(each.name for each in self.subcharts).items():
            if count > 1:
                raise Failure(
                    f'Chart "{chart.name}" has {count} subcharts named "{name}". Remove one, or use an alias.'
                )
        self.deployable = [each.name for each in self.subcharts if _makes_objects(each.chart)]
        self.enabled = enabled_subcharts(chart, merged)
        self.members = {each.name: list(members(chart, merged, [each])) for each in self.enabled}
        self.namespace = namespace_of([Member("", chart), *(one for some in self.members.values() for one in some)])
        self.schemas = schema.share_out(chart, self.deployable)

    def subchart_piece(self, subchart: Subchart) -> Piece:
        keys = ("global", subchart.name)
        siblings = (each for each in self.enabled if each is not subchart)
        stand_ins, paths = self._stand_ins({read for each in siblings for read in imports(self.chart, each, keys)})
        view = View(frozenset({("global",), *all_values(subchart), *paths}))
        charts = {member.chart for member in self.members[subchart.name]}
        texts = {text for chart in charts for text in _entry_points(chart)}
        texts |= {*self._value_texts(view), *_quoted([self.chart.name, subchart.name])}
        needed = reached(texts, self.namespace)
        files = borrowed(needed, namespace_of(self.members[subchart.name]))
        if not any(map(looks_into_charts, (*texts, *(each.text for each in needed.values())))):
            subchart = lean(subchart)
        # The subchart cannot see the parent's version, so a new one is no reason to upgrade it.
        metadata = {
            **_pick(self.chart.metadata, "apiVersion", "name", "kubeVersion"),
            **_pick(subchart.chart.metadata, "version", "appVersion", "description"),
        }
        return self._piece(subchart.name, metadata, files, {**stand_ins, subchart.name: subchart}, view)

    def parent_piece(self) -> Piece:
        """Its templates may read the values of subcharts, and those values may be templates that read more."""
        entries = [each.entry for each in self.subcharts]
        switches = {tuple(keys) for entry in entries for keys in conditions_of(entry) if keys[0] != "global"}
        hidden = frozenset({("tags",), *switches, *((each.name,) for each in self.subcharts)})
        found = {read for each in self.enabled for read in imports(self.chart, each, None)}
        rules = self.schemas.get(None, b"")
        found |= {Read(path) for path in hidden if schema.constrains(rules, path[0])}
        while True:
            stand_ins, paths = self._stand_ins(found)
            view = View(frozenset({*paths, *(read.path for read in found)}), hidden)
            texts, needed = self._parent_templates(view, stand_ins)
            actions = b";".join(map(code, (*texts, *(each.text for each in needed.values()))))
            more = set(reads(actions)) - found
            if not more:
                break
            found |= more
        files = {path: text for path, text in self.chart.files.items() if not path.startswith("requirements.")}
        files.update(borrowed(needed, namespace_of([Member("", self.chart)])))
        return self._piece(None, self.chart.metadata, files, stand_ins, view)

    def _parent_templates(self, view: View, stand_ins: Mapping[str, Subchart]) -> tuple[set[bytes], Namespace]:
        """All that the parent may render. Plain files count only if it opens some: a README may quote code."""
        texts = {*bodies_of(self.chart), *self._value_texts(view), *_quoted([self.chart.name, *stand_ins])}
        texts |= {text for each in stand_ins.values() for text in _default_texts(each.chart)}
        named = (each.text for each in reached(texts, self.namespace).values())
        if any(b".Files" in text for text in (*texts, *named)):
            texts.update(_files_with_actions(self.chart))
        return texts, reached(texts, self.namespace)

    def _stand_ins(self, found: Collection[Read]) -> tuple[dict[str, Subchart], set[KeyPath]]:
        stand_ins, paths = {}, set()
        for each in self.enabled:
            own = [read for read in found if read.path[:1] in ((), (each.name,))]
            if own:
                stand_ins[each.name], more = stand_in(each, own)
                paths |= more
        return stand_ins, paths

    def _value_texts(self, view: View) -> set[bytes]:
        """`tpl` may render any string."""
        return _strings([view.of(values) for values in (self.merged, *self.chart.defaults.documents(4))])

    def _piece(
        self,
        name: str | None,
        metadata: Mapping[str, Any],
        files: Mapping[str, bytes],
        subcharts: Mapping[str, Subchart],
        view: View,
    ) -> Piece:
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
        return Piece(name, Chart(files, {f"x{key}" if key[0] == "_" else key: charts[key] for key in charts}), view)


def _entry(subchart: Subchart, chart: Chart) -> dict[str, Any]:
    """With no condition: that is settled, and may depend on a sibling's defaults."""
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


def _files_with_actions(chart: Chart) -> Iterator[bytes]:
    for path, text in chart.files.items():
        if not path.startswith("templates/") and path != "values.yaml" and b"{{" in text:
            yield text


def _entry_points(chart: Chart) -> Iterator[bytes]:
    """The texts that Helm may render without a call by name."""
    yield from bodies_of(chart)
    yield from _files_with_actions(chart)
    yield chart.files.get("values.yaml", b"")
    yield from _quoted([chart.name, *(str(entry.get("alias")) for entry in chart.dependencies)])


def _default_texts(chart: Chart) -> set[bytes]:
    return _strings([each.defaults.documents(4) for each in chart.family()])


def _strings(values: Any) -> set[bytes]:
    strings = {value for _, value in scalars(values) if isinstance(value, str)}
    templates = {text for text in strings if "{{" in text}
    return {*(text.encode(errors="replace") for text in templates), *_quoted(strings - templates)}


def _quoted(strings: Iterable[str]) -> list[bytes]:
    """As a text in which they count as parts of computed names."""
    return [" ".join(f'"{text}"' for text in sorted(strings)).encode(errors="replace")]
