"""Lists the user's scalars that reach the chart, each with its spelling and the place where it was written."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from .._base.yaml.reader import Mark, walk
from .._model.fields import value_at
from .._model.layers import Layer, Values
from .._model.origin import Origin
from .._model.settings import Address, FileText, Setting, in_helms_order
from .._model.written import GENERATED_FILE, INLINE_VALUES, SETTINGS, Spelling
from .finding import Finding

_JSON_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")


class Leaf(NamedTuple):
    address: Address
    value: Any
    layer: str
    line: int | None
    written: str | None = None  # the unquoted word that it came from, if that is known
    source: Spelling | None = None  # if Ansible read that word
    origin: Origin | None = None  # if the layer is a generated file

    @property
    def names(self) -> list[str]:
        return [step for step in self.address if isinstance(step, str)]

    def finding(self, kind: str, hint: str) -> Finding:
        key = ".".join(map(str, self.address))
        if self.source is None:
            return Finding(kind, key, self.layer, self.line, hint).at(self.origin)
        if self.source.name != self.names[-1]:
            hint = f"It comes from {self.source.name}. {hint}"
        variable = self.origin.variable if self.origin else None
        return Finding(kind, key, self.source.file, self.source.line, hint, variable)


def winning_leaves(values: Values) -> Iterator[Leaf]:
    """Yields the highest layer's first. A value that a higher layer replaces does no harm."""
    merged, seen = values.readings[-1], set()
    sources: list[tuple[str, Iterable[Leaf]]]
    sources = [(SETTINGS, _of_setting(each)) for each in reversed(in_helms_order(values.settings))]
    in_lists = _of_edited_lists(values)
    for layer in reversed(values.layers):
        own = (x for x in _of_layer(layer) if not (values.edited and tuple(map(str, x.address)) in values.edited))
        sources.append((_source_name(layer.as_written), chain(in_lists[layer.as_written], own)))
    for name, leaves in sources:
        spellings = [each for each in values.spellings if each.layer == name]
        # The role may repeat the variable `override` in `values`, to keep it on top.
        repeated = [each for each in values.spellings if name == INLINE_VALUES and each.layer == GENERATED_FILE]
        for leaf in leaves:
            is_scalar = not isinstance(leaf.value, (dict, list, FileText))
            if is_scalar and leaf.address not in seen and value_at(merged, leaf.address) == leaf.value:
                seen.add(leaf.address)
                found = _with_source(leaf, spellings) or _with_source(leaf, repeated) or leaf
                yield found._replace(origin=values.origin_of(leaf.layer, leaf.line))


def _source_name(layer: Layer) -> str:
    if layer.is_generated:
        return GENERATED_FILE
    return INLINE_VALUES if layer.source and not layer.whole else layer.name


def _with_source(leaf: Leaf, spellings: Sequence[Spelling]) -> Leaf | None:
    names = leaf.names if spellings else []
    found = [each for each in spellings if each.may_be(names, leaf.value)]
    # Of two spellings of one number, such as 1.1 and 1.10, the one that is lost matters.
    source = max(found, key=lambda each: each.written != each.read, default=None)
    return leaf._replace(written=source.written, source=source) if source else None


def _of_layer(layer: Layer) -> Iterator[Leaf]:
    for document in reversed(layer.documents(4)):
        for address, value, mark in walk(document):
            yield _leaf(address, value, mark, layer)


def _of_edited_lists(values: Values) -> dict[Layer, list[Leaf]]:
    """Returns the leaves by the layer that wrote them. Those of the chart's own entries are not the user's."""
    leaves: dict[Layer, list[Leaf]] = defaultdict(list)
    if values.edited:
        for address, value, _mark in walk(values.readings[-1]):
            source = values.edited.get(tuple(map(str, address)))
            if source and source.layer:
                leaves[source.layer].append(_leaf(address, value, source.mark, source.layer))
    return leaves


def _leaf(address: Address, value: Any, mark: Mark | None, layer: Layer) -> Leaf:
    by_user = mark and not layer.is_generated and isinstance(value, (int, float))
    return Leaf(address, value, layer.name, mark.line if mark else None, mark.spelling if mark and by_user else None)


def _of_setting(setting: Setting) -> Iterator[Leaf]:
    words = _JSON_NUMBER.findall(setting.text) if setting.kind == "json" else []
    for start, assigned in reversed(list(setting.assignments())):
        for address, value, _mark in walk(assigned, start):
            written = (word for word in words if isinstance(value, float) and float(word) == value)
            yield Leaf(address, value, setting.flag, None, next(written, None))
