"""Keeps a value that nobody set for a chart, such as ONAP's global.cacert, from a chart that would refuse it."""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .._base.yaml.reader import MAX_DEPTH
from .._base.yaml.writer import write_document
from .._model.chart import Chart
from .._model.layers import GENERATED, Layer
from .._model.manifest import dig


def without_refused(layer: Layer, key: Sequence[str] | None, chart: Chart) -> Layer:
    """`key` is the global that the generated file only offers. If a part of the chart names it, it stays."""
    if not key or not layer.is_generated or not any(_schema_refuses(each, key) for each in chart.family()):
        return layer
    if any(key[-1].encode() in content for each in chart.family() for content in each.files.values()):
        return layer
    document = _without(layer.stream.documents[0], key)
    text = (GENERATED + write_document(document)).encode()
    return replace(layer, text=text, source=layer.stream._replace(documents=[document]))


def _schema_refuses(chart: Chart, key: Sequence[str]) -> bool:
    try:
        schema = json.loads(chart.files.get("values.schema.json", b"{}"))
        return _refuses(schema, key, schema, 0)
    except (ValueError, TypeError, AttributeError, re.error):  # Helm names what is wrong with the schema
        return False


def _refuses(schema: Any, key: Sequence[str], root: Any, depth: int) -> bool:
    if not key or not isinstance(schema, dict) or depth > MAX_DEPTH:
        return False
    parts, reference = list(schema.get("allOf", ())), schema.get("$ref", "")
    if reference.startswith("#/"):
        parts.append(dig(root, *reference.split("/")[1:]))
    if any(_refuses(each, key, root, depth + 1) for each in parts):
        return True
    if key[0] in schema.get("properties", {}):
        return _refuses(schema["properties"][key[0]], key[1:], root, depth + 1)
    is_matched = any(re.search(pattern, key[0]) for pattern in schema.get("patternProperties", ()))
    return schema.get("additionalProperties") is False and not is_matched


def _without(values: Any, key: Sequence[str]) -> Any:
    """A map that held nothing else goes too. A copy keeps the lines of the other keys."""
    if not isinstance(values, dict) or key[0] not in values:
        return values
    result = copy.copy(values)
    rest = _without(values[key[0]], key[1:]) if key[1:] else None
    if rest:
        result[key[0]] = rest
    else:
        del result[key[0]]
    return result
