"""Works out what the patch that Helm computes on the client makes of a live object."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .fields import Field, parts, value_at

# In built-in kinds, a strategic patch merges these lists by that key of their entries. It writes any other list whole.
_MERGE_KEYS = {
    **dict.fromkeys(("containers", "initContainers", "env", "volumes", "imagePullSecrets", "secrets"), "name"),
    **dict.fromkeys(("webhooks", "matchConditions", "variables", "schedulingGates", "resourceClaims"), "name"),
    "volumeMounts": "mountPath",
    "volumeDevices": "devicePath",
    "hostAliases": "ip",
    "topologySpreadConstraints": "topologyKey",
    "ownerReferences": "uid",
}


def three_way(live: Any, old: Any, new: Any, strategic: bool, field: Field = ()) -> Any:
    """What `new` states wins, even if it is empty. A key goes if `new` has null for it, or if only `old` has it."""
    if isinstance(new, dict):
        live, old = _as_map(live), _as_map(old)
        kept = {key: value for key, value in live.items() if key not in old and key not in new}
        if strategic and any(new.values()) and _is_a_union(field):
            kept = {}
        stated = (key for key, value in new.items() if value is not None)
        return {**kept, **{x: three_way(live.get(x), old.get(x), new[x], strategic, (*field, x)) for x in stated}}
    if not (strategic and isinstance(new, list) and _is_merged(field)):
        return new
    held, earlier, wanted = (_by_key(each, field) for each in (live, old, new))
    if held is None or earlier is None or wanted is None:
        return new
    merged = [three_way(held.get(x), earlier.get(x), wanted[x], True, (*field, i)) for i, x in enumerate(wanted)]
    for position, (key, entry) in enumerate(held.items()):
        if key not in wanted and key not in earlier:
            merged.insert(position, entry)
    return merged


def two_way(live: Any, old: Any, new: Any) -> Any:
    """Only what differs between `old` and `new` is written, whatever `live` holds."""
    if not isinstance(new, dict):
        return new
    live, old = _as_map(live), _as_map(old)
    kept = {key: value for key, value in live.items() if key in new or key not in old}
    changed = {key: two_way(live.get(key), old.get(key), new[key]) for key in new if new[key] != old.get(key, ...)}
    return {key: value for key, value in {**kept, **changed}.items() if value is not None}


def unmergeable(live: Any, old: Any, new: Any, field: Field = ()) -> Iterator[Field]:
    """Yields the lists that Helm may fail to compute a strategic patch for, since an entry lacks a key or shares it."""
    if isinstance(new, list) and _is_merged(field):
        lacks_a_key = any(None in _keys(each, field) for each in (live, old, new))
        if lacks_a_key or (old != new and any(_by_key(each, field) is None for each in (live, old, new))):
            yield field
            return
    for step, part, held in parts(new, live) or ():
        yield from unmergeable(held, value_at(old, (step,)), part, (*field, step))


def _as_map(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _is_a_union(field: Field) -> bool:
    """Such a map holds one of several alternatives, so the patch clears each key that the chart does not state."""
    return field == ("spec", "strategy") or field[-2:-1] in (("volumes",), ("resourceClaims",))


def _is_merged(field: Field) -> bool:
    return field[-1] == "finalizers" or _merge_key(field) is not None


def _merge_key(field: Field) -> str | None:
    if field == ("spec", "ports"):
        return "port"
    if field[-1] == "ports" and field[-3:-2] in (("containers",), ("initContainers",)):
        return "containerPort"
    if field == ("imagePullSecrets",):  # a ServiceAccount's are written whole
        return None
    return _MERGE_KEYS.get(str(field[-1]))


def _keys(entries: Any, field: Field) -> list[str | None]:
    name = _merge_key(field)
    found = (value_at(each, (name,)) if name else each for each in (entries if isinstance(entries, list) else ()))
    return [None if each is None else str(each) for each in found]


def _by_key(entries: Any, field: Field) -> dict[str | None, Any] | None:
    """Returns None unless each entry has a key of its own."""
    keys = _keys(entries, field)
    return dict(zip(keys, entries if keys else ())) if len({*keys} - {None}) == len(keys) else None
