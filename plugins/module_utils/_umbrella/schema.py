"""Shares out a parent's values.schema.json, so that each release checks the values that it deploys."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from typing import Any

from .._model.chart import Chart

FILE = "values.schema.json"

_SHARED_KEYS = ("$schema", "definitions", "$defs")
_OTHER_REFERENCE = re.compile(rb'"\$ref"\s*:\s*"(?!#/(definitions|\$defs)/)')


def split_schema(parent: Chart, names: Collection[str]) -> dict[str | None, bytes]:
    """Return the schema of each piece that has one, by subchart; None is the parent's."""
    text = parent.files.get(FILE)
    if text is None:
        return {}
    try:
        schema = json.loads(text)
    except (ValueError, RecursionError):
        return {None: text}  # for Helm to refuse
    sections = schema.get("properties") if isinstance(schema, dict) else None
    if not isinstance(sections, dict) or _OTHER_REFERENCE.search(text):
        return {None: text}
    shared = {key: schema[key] for key in _SHARED_KEYS if key in schema}
    shares: dict[str | None, Any] = {
        name: {**shared, "properties": {name: sections[name]}} for name in names if name in sections
    }
    shares[None] = {**schema, "properties": {key: {} if key in names else rules for key, rules in sections.items()}}
    if isinstance(schema.get("required"), list):
        required = [key for key in shares[None].pop("required") if key not in list(names)]
        shares[None].update({"required": required} if required else {})
    return {name: json.dumps(share, sort_keys=True).encode() for name, share in shares.items()}


def constrains(schema: bytes, name: str) -> bool:
    """Tell whether a parent's share may still have rules for that top-level key."""
    return bool(re.search(rb'"%s"(?!: \{\})' % re.escape(name.encode()), schema))
