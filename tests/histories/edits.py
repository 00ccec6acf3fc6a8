"""Draws `key+`, `key-` and `key=`, and says what they mean. It shares no code with the collection's merge."""

from __future__ import annotations

import random
from collections.abc import Mapping
from typing import Any

Tree = dict[str, Any]


def defaults(chart: str) -> Tree:
    """Returns what a chart or a subchart has for the layers to edit."""
    env = [{"name": name, "value": chart} for name in "AB"]
    return {"env": env, "args": [chart, "--quiet"], "pool": {"size": chart, "limits": {"cpu": chart, "disk": chart}}}


def draw(rng: random.Random, text: str, below: Mapping[str, Any] | None) -> Tree:
    """Returns one layer's edits. A layer that cannot know what lies `below` it removes nothing."""
    layer: Tree = {}
    if rng.random() < 0.6:
        layer["env+"] = [{"name": name, rng.choice(("value", "from")): text} for name in rng.sample("ABCD", 2)]
    if rng.random() < 0.4:
        layer["args+"] = [text]
    if rng.random() < 0.5:
        pool = rng.choice(({"zone": text}, {"limits": {"cpu": text}}, {}))
        layer[rng.choice(("pool=", "pool=", "pool"))] = pool
    if below is None:
        return layer
    if rng.random() < 0.1:
        layer["env"] = [{"name": "E", "value": text}]
    elif below["env"] and rng.random() < 0.4:
        name = rng.choice(below["env"])["name"]
        layer["env-"] = [rng.choice((name, {"name": name}))]
    if below["args"] and rng.random() < 0.3:
        layer["args-"] = [rng.choice(below["args"])]
    return layer


def apply(below: Mapping[str, Any], layer: Mapping[str, Any]) -> Tree:
    """A layer first sets, then removes, and then adds."""
    result = dict(below)
    for key in sorted(layer, key=lambda each: (each.endswith("+"), each.endswith("-"))):
        name, value = key[:-1], layer[key]
        if key.endswith("="):
            result[name] = value
        elif key.endswith("-"):
            result[name] = [each for each in result.get(name) or () if _name(each) not in map(_name, value)]
        elif key.endswith("+"):
            result[name] = _added(result.get(name) or [], value)
        elif isinstance(value, dict):
            result[key] = apply(result.get(key) or {}, value)
        else:
            result[key] = value
    return result


def _added(entries: list[Any], more: list[Any]) -> list[Any]:
    """Each layer has a text of its own, so a text is in the list already only if the list is a reused one."""
    by_name = {_name(each): each for each in entries}
    for entry in more:
        by_name[_name(entry)] = {**by_name.get(_name(entry), {}), **entry} if isinstance(entry, dict) else entry
    return list(by_name.values())


def _name(entry: Any) -> Any:
    return entry["name"] if isinstance(entry, dict) else entry
