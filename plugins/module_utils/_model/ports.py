"""Mends lists of ports. A patch takes two ports of one number for the same entry, whatever their protocols."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .fields import Field, ListKey, differing, value_at, with_value
from .manifest import Object

_POD_SPECS: tuple[Field, ...] = (("spec", "template", "spec"), ("spec", "jobTemplate", "spec", "template", "spec"))


def shares_a_port(old: Object, new: Object) -> bool:
    return any(_affected_lists(old, new))


def with_wanted_ports(live: Object, old: Object, new: Object) -> Object:
    """Return `live` with the ports of `new`. A port keeps its nodePort, and one that someone added stays."""
    for field in _affected_lists(old, new):
        held, wanted = _entries(live, field), _entries(new, field)
        charted = {_number(each) for each in (*_entries(old, field), *wanted)}
        added = [each for each in held if _number(each) not in charted]
        if len(held) != len(wanted) + len(added) or any(differing(wanted, held, field)):
            node_ports = {_number(each): {"nodePort": each["nodePort"]} for each in held if "nodePort" in each}
            stated = ({key: value for key, value in each.items() if value is not None} for each in wanted)
            live = with_value(live, field, [*({**node_ports.get(_number(x), {}), **x} for x in stated), *added])
    return live


def _affected_lists(old: Object, new: Object) -> Iterator[Field]:
    names = ((spec, each.get("name")) for spec in _POD_SPECS for each in _entries(new, (*spec, "containers")))
    fields = [(*spec, "containers", ListKey("name", str(name)), "ports") for spec, name in names]
    for field in [("spec", "ports")] if (new.get("apiVersion"), new.get("kind")) == ("v1", "Service") else fields:
        sides = [_entries(each, field) for each in (old, new)]
        if any(len(set(map(_number, side))) < len(side) for side in sides):
            yield field


def _entries(item: Object, field: Field) -> list[Object]:
    found = value_at(item, field)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def _number(entry: Object) -> Any:
    return entry.get("port", entry.get("containerPort"))
