"""Lists in which a key occurs twice. Kubernetes lets the last entry win, but server-side apply refuses the object.

A patch takes both entries for one: it deletes both if one goes, and merges the second into the first.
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


def repeating_lists(old: Any, new: Any, field: Field = ()) -> Iterator[Field]:
    """Yields the lists of `new` that repeat a key, or did so in `old`. Ports have rules of their own."""
    name = field[-1] if field else ""
    if isinstance(name, str) and name in _KEYS and name != "ports":
        if isinstance(new, list) and (repeats_a_key(old, name) or repeats_a_key(new, name)):
            yield field
        return
    for step, part, counterpart in parts(new, old) or ():
        yield from repeating_lists(counterpart, part, (*field, step))


def with_wanted_entries(live: Object, old: Object, new: Object) -> Object:
    """Returns `live` with those lists as `new` has them. An entry that someone added stays."""
    for field in repeating_lists(old, new):
        key = _KEYS[str(field[-1])][0]
        held, earlier, wanted = ([x or {} for x in value_at(each, field) or ()] for each in (live, old, new))
        charted = {each.get(key) for each in (*earlier, *wanted)}
        own = [each for each in held if each.get(key) in charted]
        if len(own) != len(wanted) or not all(map(_is_as_wanted, wanted, own)):
            live = with_value(live, field, [*wanted, *(each for each in held if each.get(key) not in charted)])
    return live


def _is_as_wanted(wanted: Object, held: Object) -> bool:
    return held.keys() <= wanted.keys() and not any((*differing(wanted, held, ("",)), *filled(wanted, held, ("",))))
