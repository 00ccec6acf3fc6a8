"""Works out `key+`, `key-` and `key=` once the chart is known. All later code, and Helm, sees plain layers."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._base.errors import Failure
from .._base.yaml.reader import Located
from .._helm.client import Helm
from .._model.chart import Chart
from .._model.dependencies import major_for_reading
from .._model.edit_keys import has_signs, split_key, unsigned
from .._model.edits import Default, Edited, Setter, apply_edits
from .._model.layers import HOTFIX, REUSED, Layer, Source, Values
from .._model.manifest import dig
from .._model.merge import KeyPath, merge
from .._model.places import Assignment, Place
from .._model.release import ReleaseInputs
from .._model.sections import divided
from .._model.settings import in_helms_order
from .replaced import nulls_for, without_replaced

Parts = list[dict[str, Any]]


def with_edits(
    inputs: ReleaseInputs, helm: Helm, may_lack: Callable[[KeyPath], bool], replaced: Collection[KeyPath] = ()
) -> ReleaseInputs:
    """In the lists that `may_lack` names, an entry that a layer removes need not be there.

    `replaced` are the maps among reused values that an earlier run replaced. Their defaults stay out of the chart.
    """
    values = inputs.values
    if not (replaced or any(has_signs(each) for layer in values.layers for each in layer.parts(4))):
        return inputs
    editing = Editing(inputs.chart, values, helm)
    edited = editing.run(may_lack)
    plain = _without_replaced_keys(edited)
    final = merge(plain)
    for setting in in_helms_order(values.settings):
        final = setting.applied_to(final)
    whole = {path: dig(final, *path) for path in edited.whole if isinstance(dig(final, *path), dict)}
    for path in whole:
        if editing.root.at(path).chart:
            problem = "= would drop every default of this subchart. Put it after the keys of the maps to replace."
            raise editing.refusal(edited.whole[path], problem)
    maps = {path: dig(final, *path) for path in (*whole, *replaced) if isinstance(dig(final, *path), dict)}
    chart = without_replaced(inputs.chart, editing.root, maps)
    root = Place.root(chart, Values(), editing.helm_major)
    for path, kept in whole.items():
        index = int(edited.whole[path].layer)
        plain[index] = _with_nulls(plain[index], path, nulls_for(root.at(path), kept), None)
    values = replace(
        values,
        layers=editing.layers_of(plain),
        edited=editing.sources(edited),
        edits={each.key: editing.place_of(each) for each in edited.edits},
        replaced=() if chart is inputs.chart else tuple(maps),
        idle_removals=tuple(map(editing.place_of, edited.idle)),
    )
    _refuse_overruled_globals(edited.edits, Place.root(chart, values, editing.helm_major), editing)
    return replace(inputs, chart=chart, values=values, written=(inputs.chart, inputs.values))


def _refuse_overruled_globals(edits: Sequence[Setter], root: Place, editing: Editing) -> None:
    """Helm lays a parent's globals over those of its subcharts, whichever layer set them."""
    for edit in edits:
        path = unsigned(edit.key)
        assignments = root.at(path[:-1]).assignments.get(path[-1], []) if "global" in path[1:] else []
        if assignments and assignments[0].descent and assignments[0].value not in (None, {}):
            raise editing.refusal(
                edit,
                "The parent chart's global has this key too, and Helm lets that win over a subchart's own. "
                "Move the edit to the top-level global, or remove the key there.",
            )


class Editing:
    """Holds a release's layers as one row of maps, over the defaults of its chart."""

    def __init__(self, chart: Chart, values: Values, helm: Helm) -> None:
        self._values = values
        # Two readings that merge alike may still edit differently.
        has_several = any(len(layer.stream.documents) > 1 for layer in values.layers)
        self.helm_major = helm.major if has_several else major_for_reading(chart, values, lambda: helm.major)
        self.root = Place.root(chart, Values(), self.helm_major)
        self._owners = [layer for layer in values.layers for _ in layer.parts(self.helm_major)]
        self._parts = _hotfix_once(self._owners, [x for layer in values.layers for x in layer.parts(self.helm_major)])
        # Helm has stored plain values, so a sign there is a part of its key.
        self._literal = {index for index, layer in enumerate(self._owners) if layer.name == REUSED}

    def run(self, may_lack: Callable[[KeyPath], bool]) -> Edited:
        return apply_edits(self._parts, self._where, self._defaults, may_lack, literal=self._literal)

    def additions(self) -> Edited:
        """Returns what the layers would give if the chart's lists were empty."""

        def only_keys(path: KeyPath) -> dict[str, Default]:
            return {key: Default(None, each.setter) for key, each in self._defaults(path, ()).items()}

        return apply_edits(self._parts, self._where, lambda path, _names: only_keys(path), lambda _path: True)

    def refusal(self, setter: Setter, problem: str) -> Failure:
        return Failure(f"{self.place_of(setter)}: {problem}")

    def place_of(self, setter: Setter) -> str:
        return f"{self._where(setter)}: {'.'.join(setter.key)}"

    def layers_of(self, plain: Parts) -> tuple[Layer, ...]:
        """A layer that had no edit, and lost no key to one, stays the very same."""
        by_layer: dict[Layer, Parts] = {layer: [] for layer in self._values.layers}
        for layer, part in zip(self._owners, plain):
            by_layer[layer].append(part)
        return tuple(layer.rewritten(parts, self.helm_major) for layer, parts in by_layer.items())

    def sources(self, edited: Edited) -> dict[KeyPath, Source]:
        inside = (path for path in edited.setters if any(path[:n] in edited.lists for n in range(len(path) + 1)))
        return {path: self._source(edited.setters[path]) for path in inside}

    def _source(self, setter: Setter) -> Source:
        if isinstance(setter.layer, str):
            return Source(setter.layer, setter.mark)
        return Source(self._owners[setter.layer].name, setter.mark, self._owners[setter.layer])

    def _where(self, setter: Setter) -> str:
        source = self._source(setter)
        name, line, variable = source.name, source.line, ""
        if origin := self._values.origin_of(name, line):
            name, line = origin.file or origin.variable, origin.line
            variable = f" ({origin.variable})" if origin.file else ""
        return f"{name}, line {line}{variable}" if line else f"{name}{variable}"

    def _defaults(self, path: KeyPath, extended: Collection[str]) -> dict[str, Default]:
        """The user's global replaces that of every subchart, so it starts from theirs if the parent has none."""
        found = {key: each[0] for key, each in self.root.at(path).assignments.items()}
        if "global" in path:
            start = path.index("global")
            below: dict[str, list[Assignment]] = {}
            for place in self.root.at(path[:start]).family:
                for key, assignments in place.at(path[start:]).assignments.items():
                    below.setdefault(key, []).append(assignments[0])
            for key in below.keys() - found.keys():
                filled = [each for each in below[key] if each.value]
                found[key] = (filled or below[key])[0]
                other = next((each for each in filled if each.value != found[key].value), None)
                if other and key in extended:
                    raise Failure(
                        f"{'.'.join((*path, key))} has different defaults in {found[key].layer} and {other.layer}, so "
                        f'it is not clear which to edit. Write "{key}:" with the whole list.'
                    )
        return {key: Default(each.value, Setter(each.layer, (*path, key), each.mark)) for key, each in found.items()}


def _hotfix_once(owners: Sequence[Layer], parts: Parts) -> Parts:
    """The variable `override` may stand both in the generated file and on top. Its edits count only on top."""
    if not owners or owners[-1].name != HOTFIX:
        return parts
    edits = [divided(part)[1] for part in parts]
    top = [each for layer, each in zip(owners, edits) if each and layer is owners[-1]]
    copies = [n for n, x in enumerate(owners) if x is not owners[-1] and (x.is_generated or x.name == HOTFIX)]
    copies = [index for index in copies if edits[index]][-len(top) :]
    if not top or [edits[index] for index in copies] != top:
        return parts
    return [_without_signs(part) if index in copies else part for index, part in enumerate(parts)]


def _without_signs(values: dict[str, Any]) -> dict[str, Any]:
    kept = {}
    for key, item in values.items():
        if not split_key(key)[1]:
            rest = _without_signs(item) if isinstance(item, dict) else item
            if rest or rest == item:
                kept[key] = rest
    return _like(values, kept)


def _without_replaced_keys(edited: Edited) -> Parts:
    """Helm would merge a map into those of lower layers, so they lose the key that a higher layer replaces."""
    parts = list(edited.layers)
    for index, path in edited.replaced:
        parts[:index] = [_without(each, path) for each in parts[:index]]
    return parts


def _without(values: dict[str, Any], path: KeyPath) -> dict[str, Any]:
    key, item = path[0], values.get(path[0])
    if key not in values or (path[1:] and not (item and isinstance(item, dict))):
        return values
    rest = _without(values[key], path[1:]) if path[1:] else None
    return _like(values, {**values, key: rest} if rest else {name: x for name, x in values.items() if name != key})


def _with_nulls(values: Any, path: KeyPath, nulls: Mapping[str, Any], mark: Any) -> Any:
    """The nulls get the line of the `=` that they stand for."""
    if not (nulls and isinstance(values, dict)):
        return values
    if path:
        mark = getattr(values, "marks", {}).get(path[0])
        return _like(values, {**values, path[0]: _with_nulls(values.get(path[0], {}), path[1:], nulls, mark)})
    inner = {key: None if x is None else _with_nulls(values.get(key, {}), (), x, mark) for key, x in nulls.items()}
    result = _like(values, {**values, **inner})
    result.marks = {**dict.fromkeys(nulls if mark else (), mark), **result.marks}
    return result


def _like(model: Mapping[str, Any], content: Mapping[str, Any]) -> Located:
    """Returns `content` with the lines of `model`."""
    result = Located(content)
    result.marks = getattr(model, "marks", {})
    return result
