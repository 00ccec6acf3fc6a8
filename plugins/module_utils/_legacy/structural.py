"""Makes a CRD's schema structural. It accepts all that the old one did, and the server prunes nothing."""

from __future__ import annotations

import re
from typing import Any

from .._model.manifest import Object, dig
from .draft import Draft

PRESERVE, INT_OR_STRING = "x-kubernetes-preserve-unknown-fields", "x-kubernetes-int-or-string"
_TYPES = ("object", "array", "string", "integer", "number", "boolean")
_NUMBER = (int, float)
# Keywords by the type of their value. Checks may also stand inside anyOf, allOf, oneOf and not.
_CHECKS: dict[str, Any] = {
    **dict.fromkeys(("maximum", "minimum", "multipleOf"), _NUMBER),
    **dict.fromkeys(("maxLength", "minLength", "maxItems", "minItems", "maxProperties", "minProperties"), int),
    **dict.fromkeys(("exclusiveMaximum", "exclusiveMinimum"), bool),
    **dict.fromkeys(("required", "enum"), list),
    **dict.fromkeys(("format", "pattern"), str),
}
_KEPT: dict[str, Any] = {
    **_CHECKS,
    **dict.fromkeys(("description", "title", "x-kubernetes-list-type", "x-kubernetes-map-type"), str),
    **dict.fromkeys(("nullable", "x-kubernetes-embedded-resource", INT_OR_STRING), bool),
    **dict.fromkeys(("x-kubernetes-list-map-keys", "x-kubernetes-validations"), list),
    **dict.fromkeys(("default", "example", "externalDocs"), object),
}
_SHAPE = {"type", "properties", "additionalProperties", "items"}
_JUNCTORS = ("allOf", "anyOf", "oneOf", "not")
# Look-around and back-references, which Go's regular expressions lack.
_NOT_GO = re.compile(r"\(\?<?[=!]|(?<!\\)\\[1-9]")


def structural_root(schema: Object, draft: Draft) -> Object:
    root = _node({**schema, "type": "object"}, "schema", draft)
    for key in ("additionalProperties", "nullable", "default"):
        root.pop(key, None)
    _resource_fields(root)
    return root


def _resource_fields(node: Object) -> None:
    """The server owns apiVersion, kind and metadata. A schema may only narrow the name."""
    fields = node.get("properties", {})
    for key in fields.keys() & {"apiVersion", "kind"}:
        fields[key] = _text(fields[key])
    if "metadata" in fields:
        inner = fields["metadata"].get("properties", {})
        names = {key: _text(inner[key]) for key in ("name", "generateName") if key in inner}
        fields["metadata"] = {"type": "object", **({"properties": names} if names else {})}


def _text(node: Object) -> Object:
    return {**{key: value for key, value in node.items() if key in (*_CHECKS, "description")}, "type": "string"}


def _node(old: Any, path: str, draft: Draft) -> Object:
    old = {key: value for key, value in old.items() if value is not None} if isinstance(old, dict) else {}
    new = {key: value for key, value in old.items() if _fits(key, value, _KEPT)}
    if old.get("type") in _TYPES:
        new["type"] = old["type"]
    _children(old, new, path, draft)
    handled = {PRESERVE, *_junctors(old, new)}
    if old.get("additionalProperties") is True:
        handled.add("additionalProperties")
    if new.get(INT_OR_STRING):
        new.pop("type", None)
        handled.add("type")
    elif "type" not in new:
        new.update({PRESERVE: True, "nullable": True})
    elif new["type"] == "object":
        new[PRESERVE] = True
    if new.get("x-kubernetes-embedded-resource"):
        _resource_fields(new)
    for key in old:
        if key not in new and key not in handled and old[key] not in ({}, []):
            draft.warnings.append(f"{path}: {key} removed, since a structural schema cannot hold it")
    return new


def _fits(key: str, value: Any, keywords: dict[str, Any]) -> bool:
    return isinstance(value, keywords.get(key, ())) and not (key == "pattern" and _NOT_GO.search(value))


def _children(old: Object, new: Object, path: str, draft: Draft) -> None:
    kind = new.get("type")
    if kind in ("object", None):
        if isinstance(old.get("properties"), dict) and old["properties"]:
            new["properties"] = {key: _node(each, f"{path}.{key}", draft) for key, each in old["properties"].items()}
        elif isinstance(old.get("additionalProperties"), dict):
            new["additionalProperties"] = _node(old["additionalProperties"], f"{path}.*", draft)
    if kind == "array" or (kind is None and isinstance(old.get("items"), dict)):
        new["items"] = _node(old.get("items"), f"{path}[]", draft)


def _junctors(old: Object, new: Object) -> list[str]:
    """Copies those that hold only checks. Gives the ones that were replaced by an equivalent."""
    replaced = []
    for key in _JUNCTORS:
        branches = [old.get(key)] if key == "not" else old.get(key)
        if not branches or not isinstance(branches, list):
            continue
        types = sorted(str(dig(each, "type")) for each in branches)
        if key != "allOf" and types == ["integer", "string"] and not new.keys() & _SHAPE:
            new[INT_OR_STRING] = True
            replaced.append(key)
        elif all(_only_checks(each, new) for each in branches):
            new[key] = old[key]
    return replaced


def _only_checks(branch: Any, outer: Any) -> bool:
    """Says whether a branch says nothing about types, and speaks only of fields that `outer` declares."""
    if not isinstance(branch, dict) or outer is None:
        return False
    for key, value in branch.items():
        if key == "properties" and isinstance(value, dict) and "metadata" not in value:
            fits = all(_only_checks(each, dig(outer, "properties", name)) for name, each in value.items())
        elif key in ("items", "not"):
            fits = _only_checks(value, outer.get("items") if key == "items" else outer)
        elif key in _JUNCTORS and isinstance(value, list):
            fits = all(_only_checks(each, outer) for each in value)
        else:
            fits = _fits(key, value, _CHECKS)
        if not fits:
            return False
    return True
