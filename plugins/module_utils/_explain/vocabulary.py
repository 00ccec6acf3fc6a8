"""The keys that a chart knows at one place: from its defaults, templates, schema and list of dependencies."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from typing import Any

from .._base.yaml.reader import MAX_DEPTH
from .._model.chart import Chart
from .._model.dependencies import conditions_of, default_values, name_of, subcharts_of, tags_of
from .._model.layers import Values
from .._model.merge import KeyPath
from .._model.places import Place
from .._templates.reads import Reads
from .._templates.run import ANY, WHOLE
from .nearest import Speller

Tree = dict[str, Any]  # of key paths; may hold the steps ANY and WHOLE

_FREE_FORM = re.compile(r"(?i:annotations|labels|nodeselector)$|(^env|Env|^environment)(s|Vars?|Variables)?$")


class Openness(IntEnum):
    CLOSED = 0  # the chart reads the keys that it knows
    UNSURE = 1  # it also reads values by computed names, or all at once
    OPEN = 2  # it passes this map on whole
    FREE = 3  # the keys are the user's own words


class KnownKeys:
    """Holds the keys that each chart knows beyond its defaults. Templates are read only once a key is in doubt."""

    def __init__(self, root: Chart, values: Values) -> None:
        self._root, self._values = root, values
        self._trees: dict[Chart, Tree] = {}

    @cached_property
    def _reads(self) -> Reads:
        return Reads(self._root)

    def of(self, chart: Chart) -> Tree:
        if chart not in self._trees:
            reads = self._reads.of_chart(chart).union(*(self._reads.of_text(each.text) for each in self._values.layers))
            tree = self._trees[chart] = {}
            for path in (*(path[1:] for path in reads), *_switches(chart), *_schema_paths(_schema(chart))):
                node = tree
                for key in path:
                    node = node.setdefault(key, {})
        return self._trees[chart]


class Vocabulary:
    def __init__(self, place: Place, knowledge: KnownKeys, parent: Vocabulary | None = None) -> None:
        self.place, self.parent, self._knowledge = place, parent, knowledge

    def child(self, key: str) -> Vocabulary:
        return Vocabulary(self.place.child(key), self._knowledge, self)

    def knows(self, key: str) -> bool:
        assignments = self.place.assignments.get(key)
        return bool(assignments and not assignments[-1].by_user) or key in self._sections or key in self.keys

    @cached_property
    def keys(self) -> set[str]:
        defaults = (
            key
            for key, assignments in self.place.assignments.items()
            if not all(assignment.by_user for assignment in assignments)
        )
        return {*defaults, *self._sections}.union(*self._trees) - {ANY, WHOLE}

    @cached_property
    def speller(self) -> Speller:
        return Speller(self.keys)

    @cached_property
    def one_deeper(self) -> dict[str, dict[str, None]]:
        """Returns the keys of the maps here, each with the maps that have it, in order."""
        homes: dict[str, dict[str, None]] = {}
        for key in sorted(self.keys):
            for inner in self.child(key).keys:
                homes.setdefault(inner, {})[key] = None
        return homes

    @cached_property
    def openness(self) -> Openness:
        if self.parent and not self.place.chart and _FREE_FORM.search(self.place.path[-1]):
            return Openness.FREE
        # One map of globals often serves many charts, of which each reads a part.
        if not self.keys or self._is_global or any(ANY in tree for tree in self._handed_down):
            return max(self._inherited, Openness.OPEN)
        return max(self._inherited, Openness.UNSURE if ANY in self._own else Openness.CLOSED)

    @cached_property
    def _inherited(self) -> Openness:
        """Returns what holds for all places below this one too."""
        if self._is_global or any(WHOLE in tree for tree in self._handed_down):
            own = Openness.OPEN
        else:
            own = Openness.UNSURE if WHOLE in self._own or WHOLE in self._own.get(ANY, ()) else Openness.CLOSED
        if self.parent and self.parent.openness == Openness.FREE:
            return Openness.FREE
        return max(own, self.parent._inherited) if self.parent else own

    @property
    def _is_global(self) -> bool:
        return bool(self.parent and self.parent.place.chart and self.place.path[-1] == "global")

    @cached_property
    def _sections(self) -> set[str]:
        return {"global", *self.place.subcharts} if self.place.chart else set()

    @cached_property
    def _own(self) -> Tree:
        return self._knowledge.of(self.place.chart) if self.place.chart else {}

    @cached_property
    def _handed_down(self) -> list[Tree]:
        if not self.parent:
            return []
        key, chart = self.place.path[-1], self.parent.place.chart
        if chart and self._is_global:
            trees = (
                tree
                for each in chart.family()
                for tree in (self._knowledge.of(each), default_values(each, self.place.helm_major))
            )
            return [tree[key] for tree in trees if isinstance(tree.get(key), dict)]
        found = [tree.get(step) for tree in self.parent._trees for step in (key, ANY)]
        return [tree for tree in found if isinstance(tree, dict)]

    @cached_property
    def _trees(self) -> list[Tree]:
        own = self._own
        if ANY in own:  # a helper that looks up any value by name would otherwise open every map
            own = {**own, ANY: {key: tree for key, tree in own[ANY].items() if key not in (ANY, WHOLE)}}
        return [own, *self._handed_down]


def _switches(chart: Chart) -> Iterator[KeyPath]:
    present = {subchart.name for subchart in subcharts_of(chart)}
    for entry in chart.dependencies:
        yield from map(tuple, conditions_of(entry))
        if name_of(entry) not in present:
            yield name_of(entry), WHOLE
    yield from (("tags", tag) for each in chart.family() for entry in each.dependencies for tag in tags_of(entry))


def _schema(chart: Chart) -> Any:
    try:
        return json.loads(chart.files.get("values.schema.json", b"{}"))
    except (ValueError, RecursionError):
        return {}  # Helm refuses it


def _schema_paths(schema: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    if not isinstance(schema, dict) or len(path) > MAX_DEPTH:
        return
    yield (*path, WHOLE) if "$ref" in schema and path else path
    properties = schema.get("properties")
    if isinstance(properties, dict):
        for key, inner in properties.items():
            yield from _schema_paths(inner, (*path, key))
