"""Works out a CRD's new spec, so that an update takes away nothing that is in use. It does no I/O."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Optional

from .._model.field_managers import managers_of
from .._model.fields import overlay, value_at
from .._model.manifest import Object, dig

Schema = dict[str, Any]
# These are the values that resources hold at one place of a schema. None stands for all that the schema allows.
Used = Optional[list[Any]]

_OPEN = "x-kubernetes-preserve-unknown-fields"
_ANYTHING: Schema = {_OPEN: True}
_NEVER_PRUNED = ("apiVersion", "kind", "metadata")
_CLIENT = ("spec", "conversion", "webhook", "clientConfig")
_ADDRESS = (("url",), ("service", "name"), ("service", "namespace"))
# Many charts tell their users to apply the CRDs so. What these wrote came from an earlier chart.
_APPLY_WHOLE_FILES = {"kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-replace"}
_SET_BY_OPERATORS = (
    ("spec", "names", "shortNames"),
    ("spec", "names", "categories"),
    *((*_CLIENT, "service", key) for key in ("path", "port")),
)


class Merged(NamedTuple):
    crd: Object
    kept: list[str]  # the versions and fields that the chart's copy lacks and `crd` has


def versions_of(crd: Object) -> dict[str, Object]:
    return {str(dig(version, "name")): version for version in dig(crd, "spec", "versions") or ()}


def who_moved_the_webhook(new: Object, live: Object) -> set[str]:
    """Returns those who gave the conversion webhook another address than the chart's, which is then a placeholder."""
    places = [(*_CLIENT, *place) for place in _ADDRESS] if dig(new, *_CLIENT) else []
    moved = (place for place in places if dig(live, *place) not in (None, dig(new, *place)))
    return {manager for place in moved for manager in managers_of(live, place)} - _APPLY_WHOLE_FILES


def keep_what_others_set(new: Object, live: Object) -> Object:
    """Returns `new` with the settings that it leaves open and that an operator or a person has filled."""
    fields = [field for field in _SET_BY_OPERATORS if not value_at(new, field) and managers_of(live, field)]
    if not dig(new, *_CLIENT):
        fields = [field for field in fields if field[1] != "conversion"]
        fields += [_CLIENT[:2]] if managers_of(live, _CLIENT) else []
    elif who_moved_the_webhook(new, live):
        fields = [*(field for field in fields if field[1] != "conversion"), _CLIENT]
    elif dig(new, *_CLIENT, "caBundle") in (None, "", "Cg=="):
        fields.append((*_CLIENT, "caBundle"))
    return overlay(new, live, list(fields))


def keep_used_fields(new: Object, live: Object, resources: Callable[[str], Used]) -> Merged:
    """Returns `new` with each field of `live` that a resource holds. `resources` lists those of one version."""
    old, kept = versions_of(live), list[str]()
    stored = next(name for name, version in old.items() if version.get("storage"))
    converts = dig(new, "spec", "conversion", "strategy") == "Webhook"
    versions = []
    for name, version in versions_of(new).items():
        # With no webhook, a resource is written under a new storage version just as it is.
        sources = dict.fromkeys([name, stored] if version.get("storage") and not converts else [name])
        schema = given = dig(version, "schema", "openAPIV3Schema")
        for source in sources:
            before = dig(old, source, "schema", "openAPIV3Schema")
            if schema and before and _widened(schema, before, None, name, []) != schema:
                schema = _widened(schema, before, resources(source), name, kept)
        versions.append(version if schema == given else {**version, "schema": {"openAPIV3Schema": schema}})
    return Merged({**new, "spec": {**new["spec"], "versions": versions}}, kept)


def keep_everything(new: Object, live: Object) -> Merged:
    """Returns a CRD that has all that either has. If `new` adds nothing, that is `live` as it stands."""
    merged = _union(new, live)
    if merged.kept and not _union(live, new).kept:
        return Merged({**new, "spec": live["spec"]}, merged.kept)
    return merged


def _union(new: Object, live: Object) -> Merged:
    crd, kept = keep_used_fields(new, live, lambda _version: None)
    versions = versions_of(crd)
    for name, old in versions_of(live).items():
        if name not in versions:
            if old.get("storage"):
                versions = {key: {**each, "storage": False} for key, each in versions.items()}
            versions[name] = old
            kept.append(name)
        elif old.get("served") and not versions[name].get("served"):
            versions[name] = {**versions[name], "served": True}
            kept.append(name)
        own = versions[name].get("subresources") or {}
        lost = {key: each for key, each in (old.get("subresources") or {}).items() if key not in own}
        if lost:
            versions[name] = {**versions[name], "subresources": {**own, **lost}}
            kept += [f"the subresource {key} of {name}" for key in lost]
    spec = {**crd["spec"], "versions": list(versions.values())}
    if dig(live, *_CLIENT) and not dig(new, *_CLIENT):
        spec["conversion"] = live["spec"]["conversion"]
        kept.append("the conversion webhook")
    return Merged({**crd, "spec": spec}, kept)


def _widened(new: Schema, old: Schema, used: Used, path: str, kept: list[str]) -> Schema:
    """Returns `new`, changed so that the server prunes nothing of `used`. It adds to `kept` what that took."""
    if new == old or used == []:
        return new
    if not _has_room(new, old, used):
        kept.append(path)
        return old
    if used is None and new.get("enum") and (lost := [x for x in old.get("enum") or () if x not in new["enum"]]):
        kept.append(f"choices of {path}")
        return {**new, "enum": [*new["enum"], *lost]}
    if isinstance(new.get("items"), dict):
        items = used and [item for each in used if isinstance(each, list) for item in each]
        return {**new, "items": _widened(new["items"], old.get("items") or _ANYTHING, items, f"{path}[]", kept)}
    if new.get("type") != "object":
        return new
    maps = used and [each for each in used if isinstance(each, dict)]
    widen = _widened_map if isinstance(new.get("additionalProperties"), dict) else _widened_object
    return widen(new, old, maps, path, kept)


def _has_room(new: Schema, old: Schema, used: Used) -> bool:
    if not new.get("type") and new.get(_OPEN):
        return True
    if used is None:
        return new.get("type") == old.get("type") or bool(
            new.get("x-kubernetes-int-or-string") and old.get("type") in ("integer", "string")
        )
    shapes = {"object" if isinstance(each, dict) else "array" for each in used if isinstance(each, (dict, list))}
    return shapes <= {new.get("type")}


def _widened_map(new: Schema, old: Schema, maps: Used, path: str, kept: list[str]) -> Schema:
    schema, values = new["additionalProperties"], maps and [value for each in maps for value in each.values()]
    if isinstance(old.get("additionalProperties"), dict):
        return {**new, "additionalProperties": _widened(schema, old["additionalProperties"], values, f"{path}.*", kept)}
    if _widened(schema, _ANYTHING, values, path, []) == schema:
        return new
    kept.append(path)
    return old


def _widened_object(new: Schema, old: Schema, maps: Used, path: str, kept: list[str]) -> Schema:
    before, after = old.get("properties") or {}, dict(new.get("properties") or {})
    keys = {*before, *(after if old.get(_OPEN) else ())} if maps is None else {key for each in maps for key in each}
    if "." not in path or new.get("x-kubernetes-embedded-resource"):
        keys -= {*_NEVER_PRUNED}
    free_form = bool(old.get(_OPEN) or old.get("additionalProperties")) and maps is None
    is_open = new.get(_OPEN) or new.get("additionalProperties")
    for key in sorted(keys):
        if key in after:
            values = maps and [each[key] for each in maps if key in each]
            after[key] = _widened(after[key], before.get(key, _ANYTHING), values, f"{path}.{key}", kept)
        elif key in before and not is_open:
            after[key] = before[key]
            kept.append(f"{path}.{key}")
        else:
            free_form = True
    widened = {**new, "properties": after} if after else new
    if free_form and not is_open:
        kept.append(f"{path}.*")
        return {**widened, _OPEN: True}
    return widened
