"""Compares an object as a chart wrote it with the object in the cluster, which holds more."""

from __future__ import annotations

import base64
from collections.abc import Iterator
from typing import Any, NamedTuple, Union

from .manifest import Object

# What tells the entries of a list apart, if each has its own. A volume may be mounted twice, so the path goes first.
_PORTS = ("containerPort", "port")
_IDENTIFIERS = ("mountPath", "name", *_PORTS)
_VARIABLE = frozenset(("name", "value", "valueFrom"))
_EMPTY: tuple[Any, ...] = (None, "", [], {})


class ListKey(NamedTuple):
    key: str
    value: str


Step = Union[str, int, ListKey]
Field = tuple[Step, ...]


def spell(field: Field) -> str:
    """Such as spec.template.spec.containers[name=web].image."""

    def part(step: Step) -> str:
        if isinstance(step, ListKey):
            return f"[{step.key}={step.value}]"
        return f"[{step}]" if isinstance(step, int) else f".{step}"

    return "".join(map(part, field)).removeprefix(".")


def as_stored(item: Object) -> Object:
    """A Secret's stringData is never stored; the server moves it into data."""
    if item.get("kind") != "Secret" or not isinstance(item.get("stringData"), dict):
        return item
    texts = ((key, "" if text is None else str(text)) for key, text in item["stringData"].items())
    data = {**(item.get("data") or {}), **{key: base64.b64encode(text.encode()).decode() for key, text in texts}}
    return {**{key: value for key, value in item.items() if key != "stringData"}, "data": data}


def parts(wanted: Any, other: Any) -> list[tuple[Step, Any, Any]] | None:
    """Returns the parts of `wanted`, each with its counterpart, or None if the two compare only as wholes."""
    if isinstance(wanted, dict) and isinstance(other, dict):
        return [(key, value, other.get(key)) for key, value in wanted.items()]
    if not (isinstance(wanted, list) and isinstance(other, list)):
        return None
    if all(isinstance(item, dict) and "name" in item and item.keys() <= _VARIABLE for item in wanted):
        # Of a variable that is set twice the last counts, and a patch may drop or move the other.
        wanted = list({str(item["name"]): item for item in wanted}.values())
    for key in _IDENTIFIERS:
        if len({str(item[key]) for item in wanted if isinstance(item, dict) and key in item}) == len(wanted):
            others = {str(item.get(key)): item for item in other if isinstance(item, dict)}
            return [(ListKey(key, str(item[key])), item, others.get(str(item[key]))) for item in wanted]
    for key in _PORTS:  # one number may serve two protocols
        if len({_port(item, key) for item in wanted if isinstance(item, dict) and key in item}) == len(wanted):
            others = {_port(item, key): item for item in other if isinstance(item, dict)}
            return [(ListKey(key, _port(item, key)), item, others.get(_port(item, key))) for item in wanted]
    return [(index, *pair) for index, pair in enumerate(zip(wanted, other))] if len(wanted) == len(other) else None


def _port(entry: Object, key: str) -> str:
    return f"{entry.get(key)}/{entry.get('protocol') or 'TCP'}"


def differing(wanted: Any, live: Any, field: Field = ()) -> Iterator[Field]:
    """Returns the fields where `live` lacks or contradicts what `wanted` states. An empty value states nothing."""
    if wanted in _EMPTY or wanted == live:
        return
    steps = parts(wanted, {} if live is None and isinstance(wanted, dict) and isinstance(field[-1], str) else live)
    if steps is None:
        yield field
    for step, value, other in steps or ():
        yield from differing(value, other, (*field, step))


def dropped(old: Any, new: Any, field: Field = ()) -> Iterator[Field]:
    """Returns what `old` states and `new` no longer mentions."""
    if old in _EMPTY or old == new:
        return
    # Others add labels and annotations too, so those go one by one.
    if new is None and field[-1] not in ("labels", "annotations"):
        yield field
        return
    for step, value, other in parts(old, {} if new is None else new) or ():
        yield from dropped(value, other, (*field, step))


def _position(items: Any, step: Step) -> int | None:
    if not isinstance(items, list):
        return None
    if isinstance(step, ListKey):
        entries = ((index, item) for index, item in enumerate(items) if isinstance(item, dict))
        return max((i for i, x in entries if step.value in (str(x.get(step.key)), _port(x, step.key))), default=None)
    return step if isinstance(step, int) and step < len(items) else None


def value_at(item: Any, field: Field) -> Any:
    for step in field:
        if isinstance(step, str):
            item = item.get(step) if isinstance(item, dict) else None
        else:
            position = _position(item, step)
            item = None if position is None else item[position]
    return item


def with_value(item: Any, field: Field, value: Any) -> Any:
    """Returns a copy with `value` at `field`. None removes the field."""
    if not field:
        return value
    step, old = field[0], value_at(item, field[:1])
    if old is None and value is None:
        return item
    new = with_value(old, field[1:], value)
    if isinstance(step, str):
        others = item if isinstance(item, dict) else {}
        return {**others, step: new} if new is not None else {key: each for key, each in others.items() if key != step}
    items = list(item) if isinstance(item, list) else []
    position = _position(items, step)
    start = len(items) if position is None else position
    items[start : start + 1] = [] if new is None else [new]
    return items


def overlay(item: Object, source: Object, fields: list[Field]) -> Object:
    """`item`, with each of `fields` as it is in `source`."""
    # Last first, so that removing a list's entry does not move those still to come.
    for field in reversed(fields):
        item = with_value(item, field, value_at(source, field))
    return item


def filled(wanted: Any, live: Any, field: Field = ()) -> Iterator[Field]:
    """Yields the fields that `wanted` states as empty and `live` does not. Of maps, only selectors count."""
    if live in _EMPTY or wanted == live:
        return
    if wanted in _EMPTY:
        if not isinstance(live, dict) or (wanted == {} and str(field[-1]).endswith("elector")):
            yield field
        return
    for step, value, other in parts(wanted, live) or ():
        yield from filled(value, other, (*field, step))


def with_additions(new: Any, stored: list[Any], live: Any) -> Any:
    """Returns `new` with the keys and list entries of `live` that neither it nor any `stored` version has."""
    steps = parts(new, live)
    if steps is None:
        return new
    merged = [with_additions(x, [value_at(old, (step,)) for old in stored], other) for step, x, other in steps]
    if isinstance(new, dict):
        charted = {key for each in (new, *stored) if isinstance(each, dict) for key in each}
        return {**dict(zip(new, merged)), **{key: value for key, value in live.items() if key not in charted}}
    if len(steps) != len(new):
        return new
    if not all(isinstance(step, ListKey) for step, _, _ in steps):  # only their places tell the entries apart
        return merged if all(each == new for each in stored) else new
    earlier = [parts(each, live) for each in stored if isinstance(each, list)]
    if not all(each is not None and all(isinstance(step, ListKey) for step, _, _ in each) for each in earlier):
        return merged
    known = {id(other) for each in (steps, *earlier) for _, _, other in each or ()}
    for position, entry in enumerate(live):
        if id(entry) not in known:
            merged.insert(position, entry)
    return merged
