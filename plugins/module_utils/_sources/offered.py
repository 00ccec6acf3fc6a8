"""Keeps a value that nobody set for a chart, such as ONAP's global.cacert, from a chart that would refuse it."""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._base.yaml.reader import MAX_DEPTH
from .._base.yaml.writer import write_document
from .._helm.client import Helm
from .._model.chart import Chart
from .._model.dependencies import Subchart, enabled_subcharts, major_for_reading
from .._model.layers import Layer, Values
from .._model.manifest import dig
from .._model.origin import GENERATED
from .._model.request import Sources
from .._model.stacked import apart, side_by_side


def without_refused(values: Values, sources: Sources, chart: Chart, helm: Helm) -> Values:
    """Takes from each generated file the global that it only offers, if Helm would refuse the release for it."""
    layers = list(values.layers)
    for index, layer in enumerate(layers):
        key = sources.offered_keys.get(layer.name)
        if key and layer.is_generated and _is_refused(key, values, chart, helm):
            stripped = _stripped(layer.whole or layer, key)
            layers[index] = stripped.section(sources.section) if layer.whole else stripped
    return replace(values, layers=tuple(layers))


def _is_refused(key: Sequence[str], values: Values, chart: Chart, helm: Helm) -> bool:
    """Helm asks only the schemas of enabled charts. If one of those charts names the key, it stays."""
    if not any(_schema_refuses(each, key) for each in chart.family()):  # spares the search for the enabled ones
        return False
    major = major_for_reading(chart, values, lambda: helm.major)
    enabled = set(_enabled(chart, values.merged(major), (), major))
    is_named = any(key[-1].encode() in content for each in enabled for content in each.files.values())
    return not is_named and any(_schema_refuses(each, key) for each in enabled)


def _enabled(root: Chart, merged: Mapping[str, Any], path: Sequence[Subchart], helm_major: int) -> Iterator[Chart]:
    yield path[-1].chart if path else root
    for subchart in enabled_subcharts(root, merged, path, helm_major):
        yield from _enabled(root, merged, (*path, subchart), helm_major)


def _stripped(layer: Layer, key: Sequence[str]) -> Layer:
    parts = [_without(part, key) for part in apart(layer.stream.documents[0])]
    document = side_by_side(parts) if parts[1:] else parts[0]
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
