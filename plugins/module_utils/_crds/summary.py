"""Says in a few lines how two copies of a CRD differ. The schemas of one may run to thousands."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._model.manifest import Object, dig

_NESTED = ("properties", "items", "additionalProperties")


def summarise_crd(old: Object, new: Object) -> list[str]:
    before, after = ({each["name"]: each for each in dig(crd, "spec", "versions") or ()} for crd in (old, new))
    lines = [f"+ version {name}" for name in after if name not in before]
    lines += (f"- version {name}" for name in before if name not in after)
    lines += (f"~ spec.{key}" for key in _differing(old.get("spec") or {}, new["spec"], ("versions",)) if old)
    described = 0
    for name in (name for name in after if name in before):
        lines += (f"~ {name}: {key}" for key in _differing(before[name], after[name], ("schema",)))
        was, now = (dig(version, "schema", "openAPIV3Schema") or {} for version in (before[name], after[name]))
        for sign, path, keywords in _compare(was, now, ""):
            described += "description" in keywords
            rules = ", ".join(each for each in keywords if each != "description")
            if sign != "~" or rules:
                lines.append(f"{sign} {name}: {path or 'the root'}" + (f" ({rules})" if rules else ""))
    return [*lines, *([f"~ descriptions of fields: {described}"] if described else [])]


def _differing(old: Object, new: Object, but: tuple[str, ...]) -> list[str]:
    return [key for key in sorted({*old, *new}) if key not in but and old.get(key) != new.get(key)]


def _compare(old: Object, new: Object, path: str) -> Iterator[tuple[str, str, list[str]]]:
    """Of the fields that are gained or lost, only the topmost are named."""
    if old == new:
        return
    before, after = _children(old), _children(new)
    own = [{key: x for key, x in each.items() if key not in _NESTED or not isinstance(x, dict)} for each in (old, new)]
    if keywords := _differing(own[0], own[1], ()):
        yield "~", path, keywords
    for step in {**after, **before}:
        inner = f"{path}{step}".removeprefix(".")
        if step in before and step in after:
            yield from _compare(before[step], after[step], inner)
        else:
            yield "+" if step in after else "-", inner, []


def _children(schema: Object) -> dict[str, Any]:
    fields = {f".{name}": each for name, each in (schema.get("properties") or {}).items()}
    others = {"[]": schema.get("items"), ".*": schema.get("additionalProperties")}
    return {**fields, **{step: each for step, each in others.items() if isinstance(each, dict)}}
