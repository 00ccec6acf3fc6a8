"""The tree of values as a tree of assignments: at each key, what every layer and every chart says."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from .._base.threads import Memo
from .._base.yaml.reader import Mark, mark_of
from .chart import Chart
from .dependencies import import_rules, name_of, subcharts_of
from .fields import value_at
from .layers import Values
from .merge import KeyPath
from .settings import Address, assign, in_helms_order


class Assignment(NamedTuple):
    """Holds the value that one layer gives one key."""

    layer: str
    value: Any
    by_user: bool
    mark: Mark | None = None
    descent: int = 0  # how many charts a global has come down

    @property
    def line(self) -> int | None:
        return self.mark.line if self.mark else None


class Place:
    """A place is a map in the values. `sources` are the maps that merge here, highest first."""

    def __init__(
        self, path: KeyPath, sources: list[Assignment], helm_major: int, chart: Chart | None = None, folder: str = ""
    ) -> None:
        self.path, self.chart, self.folder = path, chart, folder  # a chart's values start here, if `chart`
        self._sources, self.helm_major = sources, helm_major
        self._children = Memo()

    @classmethod
    def root(cls, chart: Chart, values: Values, helm_major: int) -> Place:
        return cls((), list(_user_sources(values, helm_major))[::-1], helm_major, chart, chart.name)

    @cached_property
    def subcharts(self) -> dict[str, Chart]:
        return {subchart.name: subchart.chart for subchart in subcharts_of(self.chart)} if self.chart else {}

    @cached_property
    def assignments(self) -> dict[str, list[Assignment]]:
        """Returns them by key, highest first."""
        assignments: dict[str, list[Assignment]] = defaultdict(list)
        for layer, mapping, by_user, _mark, descent in (*self._sources, *self._defaults(), *self._imports()):
            for key, value in mapping.items():
                assignments[key].append(Assignment(layer, value, by_user, mark_of(mapping, key), descent))
        return dict(assignments)

    def child(self, key: str) -> Place:
        sources = _merging(self.assignments.get(key, []))
        chart = self.subcharts.get(key)
        if chart is None:
            return Place((*self.path, key), sources, self.helm_major, folder=self.folder)
        inherited = [
            assignment._replace(value=_under(["global"], assignment.value), descent=assignment.descent + 1)
            for assignment in _merging(self.assignments.get("global", []))
        ]
        folder = f"{self.folder}/charts/{chart.name}"
        return Place((*self.path, key), inherited + sources, self.helm_major, chart, folder)

    def at(self, keys: Address) -> Place:
        """Returns the place further down. Unlike `child`, this keeps each place on the way for the next call."""
        return self._children(keys[0], lambda: self.child(str(keys[0]))).at(keys[1:]) if keys else self

    def setter_of(self, path: KeyPath) -> Assignment | None:
        """Return the highest assignment to that key, or to the list that holds it."""
        highest = next(iter(self.assignments.get(path[0], ())), None)
        inner = highest and isinstance(highest.value, dict) and path[1:]
        return self.at(path[:1]).setter_of(path[1:]) if inner else highest

    @cached_property
    def family(self) -> list[Place]:
        """Returns the places where the values of this chart and of each below it start."""
        return [self, *(place for name in self.subcharts for place in self.at((name,)).family)]

    def _defaults(self) -> list[Assignment]:
        documents = self.chart.defaults.documents(self.helm_major) if self.chart else []
        return [Assignment(f"{self.folder}/values.yaml", document, False) for document in reversed(documents)]

    def _imports(self) -> Iterator[Assignment]:
        """import-values copies what the charts say, never what the user says."""
        if not self.chart:
            return
        for entry in self.chart.dependencies:
            for child, target in import_rules(entry):
                place = Place(self.path, self._defaults(), self.helm_major, folder=self.folder)
                place.subcharts = self.subcharts
                for key in (name_of(entry), *child.split(".")):
                    place = place.child(key)
                parent = [key for key in target.split(".") if key]
                yield from (source._replace(value=_under(parent, source.value)) for source in place._sources)


def _user_sources(values: Values, helm_major: int) -> Iterator[Assignment]:
    for layer in values.layers:
        yield from (Assignment(layer.name, document, True) for document in layer.documents(helm_major))
    for setting in in_helms_order(values.settings):
        for address, value in setting.assignments():
            # A list is one leaf, and an option that sets one item keeps the others.
            keys = next((address[:index] for index, step in enumerate(address) if isinstance(step, int)), address)
            leaf = value if keys == address else value_at(values.merged(helm_major), keys)
            yield Assignment(setting.flag, assign({}, keys, leaf), True)


def _under(keys: list[str], value: Any) -> Any:
    return assign({}, tuple(keys), value)


def _merging(assignments: list[Assignment]) -> list[Assignment]:
    """The user's layers merge before they meet the charts, so one that is no map ends only those of the user."""
    ended, maps = set(), []
    for assignment in assignments:
        if not isinstance(assignment.value, dict):
            ended.update([assignment.descent] if assignment.by_user else [])
        elif not (assignment.by_user and assignment.descent in ended):
            maps.append(assignment)
    return maps
