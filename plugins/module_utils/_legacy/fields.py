"""Fits an object to the server's own schema, which old servers did not hold it to."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from .._model.manifest import Object
from .draft import Draft
from .spellings import as_printed

_INTEGER = re.compile(r"-?[0-9]{1,18}")
_SHAPES: dict[str, Any] = {"object": dict, "array": list}


class Fitter:
    def __init__(self, schemas: Mapping[str, Any], draft: Draft) -> None:
        self._schemas, self._draft = schemas, draft

    def fit(self, value: Any, schema: Object, path: str = "") -> Any:
        """Returns the value as the schema wants it, or None for one that is to be left out."""
        schema = self._resolve(schema)
        kind = schema.get("type")
        if value is None or kind is None:
            return value
        if not isinstance(value, _SHAPES.get(kind, (str, int, float))):
            if value:
                raise self._draft.refusal(f"{path} must be of type {kind}. Correct the template or its values.")
            self._draft.changes.append(f"{path} removed: it is empty, and not of type {kind}")
            return None
        if kind == "object":
            return self._map(value, schema, path)
        return self._list(value, schema, path) if kind == "array" else self._scalar(value, schema, path)

    def _resolve(self, schema: Object) -> Object:
        reference = (schema.get("allOf") or [schema])[0].get("$ref")
        return self._schemas.get(reference.rpartition("/")[2], {}) if reference else schema

    def _map(self, value: Object, schema: Object, path: str) -> Object:
        known, others = schema.get("properties"), schema.get("additionalProperties", False)
        if not known and not isinstance(others, dict):
            return value
        fitted = {}
        for key, child in value.items():
            place = f"{path}.{key}" if path else key
            if known and key not in known:
                self._draft.warnings.append(f"{place} removed: Kubernetes has no such field")
            elif not known and child is None and others.get("type") == "string":
                fitted[key] = ""
                self._draft.changes.append(f"{place} changed from null to an empty string")
            elif (child := self.fit(child, known[key] if known else others, place)) is not None:
                fitted[key] = child
        return fitted

    def _list(self, value: list[Any], schema: Object, path: str) -> list[Any]:
        inner = self._resolve(schema.get("items", {}))
        if "type" not in inner:
            return value
        keys = schema.get("x-kubernetes-list-map-keys") or schema.get("x-kubernetes-patch-merge-key", "").split()
        entries = []
        for index, old in enumerate(value):
            entry = self.fit(old, inner, f"{path}[{index}]")
            if entry is None and inner["type"] == "string":
                # Left out, it would shift the arguments of a command.
                entries.append("")
                self._draft.changes.append(f"{path}[{index}] changed from null to an empty string")
            elif entry is None or (keys and not any(entry.values())):
                self._draft.changes.append(f"{path}[{index}] removed: it is empty")
            else:
                entries.append(entry)
                for key in keys:
                    if key in old and key not in entry:
                        self._draft.changes.append(f"{path}[{index}].{key} removed: it is null")
        if keys or schema.get("x-kubernetes-list-type") == "set":
            return self._distinct(entries, {key: inner["properties"][key].get("default") for key in keys}, path)
        return entries

    def _distinct(self, entries: list[Any], keys: Object, path: str) -> list[Any]:
        """Server-side apply refuses two entries with the same key."""
        kept: dict[str, Any] = {}
        for entry in entries:
            identity = json.dumps([entry.get(key, default) for key, default in keys.items()] or entry)
            if identity not in kept:
                kept[identity] = entry
            elif kept[identity] == entry:
                self._draft.changes.append(f"{path}: a repeated entry removed")
            elif path.endswith(".env"):
                kept[identity] = _later_variable(kept.pop(identity), entry)
                self._draft.warnings.append(f"{path}: a variable is set twice; the later one is kept")
            elif path.endswith(".hostAliases"):
                kept[identity]["hostnames"] = kept[identity].get("hostnames", []) + entry.get("hostnames", [])
                self._draft.changes.append(f"{path}: entries for one address joined")
            elif "containerPort" in keys:
                kept[identity] = {**entry, **kept[identity]}
                self._draft.warnings.append(
                    f"{path}: a port is listed twice; only its first name is kept, so refer to it by that or by number"
                )
            else:
                raise self._draft.refusal(f"two entries of {path} have the same {' and '.join(keys)}. Remove one.")
        return list(kept.values())

    def _scalar(self, value: Any, schema: Object, path: str) -> Any:
        kind, new = schema["type"], value
        if kind == "string" and not isinstance(value, str) and schema.get("format") != "int-or-string":
            new = as_printed(value, path, self._draft.spellings)
        elif kind != "string" and value == "":
            new = None
        elif kind == "boolean" and not isinstance(value, bool):
            new = {"true": True, "false": False}.get(str(value).lower(), value)
        elif kind == "integer" and isinstance(value, str) and _INTEGER.fullmatch(value):
            new = int(value)
        if new is not value:
            self._draft.changes.append(f"{path} removed: it is empty" if new is None else f"{path} made a {kind}")
        return new


def _later_variable(earlier: Object, later: Object) -> Object:
    """The later one may build on the earlier, as in PATH=$(PATH):/opt/bin."""
    if "value" not in later or "value" not in earlier:
        return later
    return {**later, "value": later["value"].replace(f"$({later.get('name')})", earlier["value"])}
