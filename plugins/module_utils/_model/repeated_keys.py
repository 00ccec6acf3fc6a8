"""Lists in which a key occurs twice. Kubernetes lets the last entry win, but server-side apply refuses the object.

A patch takes both entries for one: it deletes both if one goes, and merges the second into the first. It also takes
two ports of one number for the same entry, whatever their protocols.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .fields import Field, differing, filled, parts, value_at, with_value
from .manifest import Object

_KEYS = {
    "env": ("name",),
    "hostAliases": ("ip",),
    "imagePullSecrets": ("name",),
    "ports": ("containerPort", "protocol"),
}
_DEFAULTS = {"protocol": "TCP"}


def repeats_a_key(value: Any, field: str = "") -> bool:
    if isinstance(value, dict):
        return any(repeats_a_key(item, key) for key, item in value.items())
    if not isinstance(value, list):
        return False
    names = _KEYS.get(field)
    entries = [item for item in value if names and isinstance(item, dict) and names[0] in item]
    keys = {tuple(str(item.get(name) or _DEFAULTS.get(name)) for name in names or ()) for item in entries}
    return len(keys) < len(entries) or any(map(repeats_a_key, value))


def confused_lists(old: Any, new: Any, field: Field = ()) -> Iterator[Field]:
    """Yields the lists of `new` that a patch from `old` may get wrong."""
    if not (field and field[-1] in _KEYS):
        for step, part, counterpart in parts(new, old) or ():
            yield from confused_lists(counterpart, part, (*field, step))
    elif isinstance(new, list) and _is_merged(field) and (_shares_a_key(old, field) or _shares_a_key(new, field)):
        yield field


def with_wanted_entries(live: Object, old: Object, new: Object) -> Object:
    """Returns `live` with those lists as `new` has them. An added entry stays, and a port keeps its nodePort."""
    for field in confused_lists(old, new):
        held, earlier, wanted = (_entries(value_at(each, field)) for each in (live, old, new))
        charted = {_merge_key(each, field) for each in (*earlier, *wanted)}
        own = [each for each in held if _merge_key(each, field) in charted]
        if len(own) != len(wanted) or not _are_as_wanted(wanted, own, field):
            node_ports = {_merge_key(x, field): {"nodePort": x["nodePort"]} for x in own if "nodePort" in x}
            stated = ({key: value for key, value in each.items() if value is not None} for each in wanted)
            mended = [{**node_ports.get(_merge_key(each, field), {}), **each} for each in stated]
            live = with_value(live, field, [*mended, *(each for each in held if each not in own)])
    return live


def _is_merged(field: Field) -> bool:
    """Of ports, a patch merges only those of a Service and of a pod template."""
    return field[-1] != "ports" or field == ("spec", "ports") or field[-5:-2] == ("template", "spec", "containers")


def _shares_a_key(items: Any, field: Field) -> bool:
    keys = [str(key) for each in _entries(items) if (key := _merge_key(each, field)) is not None]
    return len(set(keys)) < len(keys)


def _entries(items: Any) -> list[Object]:
    return [each if isinstance(each, dict) else {} for each in items] if isinstance(items, list) else []


def _merge_key(entry: Object, field: Field) -> Any:
    return entry.get("port", entry.get(_KEYS[str(field[-1])][0]))


def _are_as_wanted(wanted: list[Object], held: list[Object], field: Field) -> bool:
    """The server fills in the defaults of a port, and the order of ports means nothing."""
    if field[-1] == "ports":
        return not any(differing(wanted, held, field))
    return all(
        live.keys() <= entry.keys() and not any((*differing(entry, live, field), *filled(entry, live, field)))
        for entry, live in zip(wanted, held)
    )
