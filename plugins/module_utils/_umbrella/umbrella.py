"""Splits an umbrella into pieces that Helm can install one by one, with the user's files as they are.

A piece is the umbrella pruned to one subchart, so Helm itself works out globals, aliases and nulls. It holds only
what can affect its output, so that its digest and its view of the values change only when they must.

A named template that a piece lacks fails the render, so a search of the text may choose those that it borrows.
Whatever would be wrong in silence is chosen by `find_reach`, which errs on the side of too much.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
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
from .._model.merge import KeyPath, scalars
from .._templates.reads import ANY
from . import schema
from .reach import Reach, find_reach
from .shared import (
    Member,
    Namespace,
    bodies_of,
    borrowed,
    is_partial,
    members,
    namespace_of,
    overridden,
    reached,
    refusals,
    templates_of,
)
from .templates import Read, code, reads
from .unused_files import looks_into_charts, strip_unused_files
from .values_stub import all_values, imports, values_stub, without_templates
from .view import View

_OPENS_CRDS = re.compile(rb"crds|\.Glob\b")


@dataclass(frozen=True, eq=False)
class Piece:
    subchart: str | None  # its alias; None for the parent
    chart: Chart
    view: View
    digest: str  # of `chart`, without the refusals that no call can reach

    def visible(self, merged: Mapping[str, Any]) -> dict[str, Any]:
        """Return the part of the user's merged values that can affect this piece."""
        return self.view.of(merged)


@dataclass(frozen=True)
class Split:
    pieces: list[Piece]  # the parent's first
    disabled: list[str]  # subcharts that would get a piece if they were enabled


def split_umbrella(chart: Chart, values: Values, helm: Helm) -> Split:
    require_dependencies(chart)
    helm_major = major_for_reading(chart, values, lambda: helm.major)
    umbrella = _Umbrella(chart, values.merged(helm_major), helm_major)
    pieces = [umbrella.subchart_piece(each) for each in umbrella.enabled if each.name in umbrella.deployable]
    disabled = [name for name in umbrella.deployable if name not in umbrella.members]
    return Split([umbrella.parent_piece(), *pieces], disabled)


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
        texts = {text for chart in charts for text in _entry_points(chart)}
        texts |= {*self._value_texts(view), *_quoted([self.chart.name, subchart.name])}
        templates = {text for chart in charts for text in bodies_of(chart)}
        data = {*self._value_texts(view), *_data_texts([*charts, *(each.chart for each in stubs.values())])}
        files, needed, reach = self._borrow(texts, templates, data, self.members[subchart.name])
        looks = any(map(looks_into_charts, (*texts, *(each.text for each in needed.values()))))
        if not (looks or reach.reads("Subcharts") or reach.reads("Chart", "Dependencies")):
            subchart = strip_unused_files(subchart)
        # The subchart cannot see the parent's version, so a new one is no reason to upgrade it.
        metadata = {
            **_pick(self.chart.metadata, "apiVersion", "name", "kubeVersion"),
            **_pick(subchart.chart.metadata, "version", "appVersion", "description"),
        }
        chart = self._chart(subchart.name, metadata, files, {**stubs, subchart.name: subchart}, view)
        return self._piece(subchart.name, chart, view, reach)

    def parent_piece(self) -> Piece:
        """The parent may read the values of subcharts, and those values may be templates that read more."""
        entries = [each.entry for each in self.subcharts]
        switches = {tuple(keys) for entry in entries for keys in conditions_of(entry) if keys[0] != "global"}
        hidden = frozenset({("tags",), *switches, *((each.name,) for each in self.subcharts)})
        found = {read for each in self.enabled for read in imports(self.chart, each, None, self.helm_major)}
        rules = self.schemas.get(None, b"")
        found |= {Read(path) for path in hidden if schema.constrains(rules, path[0])}
        data: set[bytes] = set()
        while True:
            stubs, paths = self._stubs(found)
            view = View(frozenset({*paths, *(read.path for read in found)}), hidden)
            texts, charts = self._parent_templates(view, stubs), [each.chart for each in stubs.values()]
            data |= {*self._value_texts(view), *_data_texts(charts)}
            files, needed, reach = self._borrow(texts, bodies_of(self.chart), data, [Member("", self.chart)])
            actions = b";".join(map(code, {*texts, *reach.texts, *(each.text for each in needed.values())}))
            more = set(reads(actions))
            if reach.reads("Values") or reach.reads("Chart", "Dependencies"):
                more.add(Read((), whole_chart=True))
            # A README may quote code, so plain files count only if a template opens some.
            opened = [
                *([self.chart] if reach.reads("Files") else []),
                *(charts if reach.reads("Subcharts", ANY, "Files") else []),
            ]
            contents = {text for chart in opened for text in _files_with_actions(chart)}
            if more <= found and contents <= data:
                break
            found |= more
            data |= contents
        self._require_no_crd_files(reach)
        kept = {path: text for path, text in self.chart.files.items() if not path.startswith("requirements.")}
        chart = self._chart(None, self.chart.metadata, {**kept, **files}, stubs, view)
        if any(reach.reads("Chart", "Dependencies", ANY, field) for field in self._rewritten_fields(chart)):
            hollow = {folder: without_templates(each) for folder, each in self.chart.subcharts.items()}
            chart = Chart({**self.chart.files, **files}, hollow)
        return self._piece(None, chart, view, reach)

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
            if opens and any(_OPENS_CRDS.search(code(text)) for text in reach.texts):
                raise Failure(
                    f'Chart "{self.chart.name}" may read the crds/ folder of subchart "{each.name}", which split '
                    "puts in another release. Move that template to the subchart, or turn split off."
                )

    def _borrow(
        self, texts: Iterable[bytes], templates: Collection[bytes], data: Collection[bytes], own: list[Member]
    ) -> tuple[dict[str, bytes], Namespace, Reach]:
        """Return the file of borrowed templates, the definitions that the piece needs, and all that it may reach."""
        texts, namespace = set(texts), namespace_of(own)
        names: set[bytes] = set()
        while True:
            needed = reached(texts, self.namespace, names)
            reach = find_reach(templates, data, {**namespace, **needed}, self.namespace)
            missed = (reach.names & overridden(namespace, self.namespace)) - needed.keys()
            if not missed:
                return borrowed(needed, namespace), needed, reach
            names |= missed

    def _piece(self, name: str | None, chart: Chart, view: View, reach: Reach) -> Piece:
        present = namespace_of([Member("", chart), *(self.members[name] if name else ())])
        wrong = overridden(present, self.namespace)
        digest = chart.with_files(refusals(wrong & reach.names)).digest
        return Piece(name, chart.with_files(refusals(wrong)), view, digest)

    def _parent_templates(self, view: View, stubs: Mapping[str, Subchart]) -> set[bytes]:
        """Return the texts to search for the parent's calls."""
        texts = {*bodies_of(self.chart), *self._value_texts(view), *_quoted([self.chart.name, *stubs])}
        texts |= {text for each in stubs.values() for text in _default_texts(each.chart)}
        named = (each.text for each in reached(texts, self.namespace).values())
        if any(b".Files" in text for text in (*texts, *named)):
            texts.update(_files_with_actions(self.chart))
        return texts

    def _stubs(self, found: Collection[Read]) -> tuple[dict[str, Subchart], set[KeyPath]]:
        stubs, paths = {}, set()
        for each in self.enabled:
            own = [read for read in found if read.path[:1] in ((), (each.name,))]
            if own:
                stubs[each.name], more = values_stub(each, own)
                paths |= more
        return stubs, paths

    def _value_texts(self, view: View) -> set[bytes]:
        """`tpl` may render any string."""
        return _strings([view.of(values) for values in (self.merged, *self.chart.defaults.documents(4))])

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


def _files_with_actions(chart: Chart) -> Iterator[bytes]:
    for path, text in chart.files.items():
        if not path.startswith("templates/") and path != "values.yaml" and b"{{" in text:
            yield text


def _entry_points(chart: Chart) -> Iterator[bytes]:
    """Yield the texts that Helm may render without a call by name."""
    yield from bodies_of(chart)
    yield from _files_with_actions(chart)
    yield chart.files.get("values.yaml", b"")
    yield from _quoted([chart.name, *(str(entry.get("alias")) for entry in chart.dependencies)])


def _data_texts(charts: Iterable[Chart]) -> set[bytes]:
    """Return the files and default values in which `tpl` may find actions."""
    return {text for chart in {each for top in charts for each in top.family()} for text in _own_data_texts(chart)}


@cache
def _own_data_texts(chart: Chart) -> list[bytes]:
    defaults = chart.defaults.documents(4) if b"{" in chart.defaults.text else []
    # A chart with only named templates is never the one behind .Files.
    files = _files_with_actions(chart) if not all(is_partial(path) for path, _ in templates_of(chart)) else ()
    return [*files, *_templates_in(defaults)]


def _templates_in(values: Any) -> set[bytes]:
    texts = (text for path, value in scalars(values) for text in (*path, value) if isinstance(text, str))
    return {text.encode(errors="replace") for text in texts if "{{" in text}


def _default_texts(chart: Chart) -> set[bytes]:
    return _strings([each.defaults.documents(4) for each in chart.family()])


def _strings(values: Any) -> set[bytes]:
    plain = {value for _, value in scalars(values) if isinstance(value, str) and "{{" not in value}
    return {*_templates_in(values), *_quoted(plain)}


def _quoted(strings: Iterable[str]) -> list[bytes]:
    """Return a text in which the strings count as parts of computed names."""
    return [" ".join(f'"{text}"' for text in sorted(strings)).encode(errors="replace")]
