"""Copies into a chart's schemas what they refer to by URL, since Helm would download that on every render."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from .._base.errors import Failure, Warn
from .._helm.client import Helm
from .._helm.pull import download
from .._helm.render import render
from .._model.bundle import PUBLISHED_SCHEMA, SCHEMA
from .._model.chart import Chart
from .._model.layers import Values
from .._model.urls import shown_url

_OWN_URL = f"file:///{SCHEMA}"  # as Helm names it
_MAPS_OF_SCHEMAS = ("properties", "patternProperties", "dependencies", "dependentSchemas")
_DEFINITIONS = ("definitions", "$defs")
_DATA = ("const", "default", "enum", "examples")
_NAMES = ("$id", "id", "$anchor", "$schema")
_TRIAL_CHART = b'{"apiVersion": "v2", "name": "schema", "version": "1.0.0"}'


def with_whole_schemas(root: Chart, helm: Helm, warn: Warn) -> Chart:
    """A chart whose schema changes keeps the published one beside it. Gives `root` itself if none changes."""

    def fetch(url: str) -> bytes:
        return helm.once(("schema", url), lambda: download(url, helm).read_bytes())

    @cache
    def visit(chart: Chart) -> Chart:
        files, subcharts = dict(chart.files), {folder: visit(each) for folder, each in chart.subcharts.items()}
        try:
            if whole := whole_schema(files.get(SCHEMA, b"{}"), fetch):
                _compile(whole, helm)
                files.update({SCHEMA: json.dumps(whole).encode(), PUBLISHED_SCHEMA: files[SCHEMA]})
        except Failure as error:
            warn(
                f'The schema of chart "{chart.name}" refers to something that cannot be bundled: '
                f"{str(error).rstrip('.')}. A site that cannot reach it needs skip_schema_validation: true."
            )
        return chart if files == chart.files and subcharts == chart.subcharts else Chart(files, subcharts)

    return visit(root)


def whole_schema(text: bytes, fetch: Callable[[str], bytes]) -> dict[str, Any] | None:
    """Returns a schema that accepts the same values and needs no download, or None if `text` needs none."""
    try:
        root = json.loads(text)
    except (ValueError, RecursionError):
        return None  # for Helm to refuse
    try:
        return _Inliner(fetch).whole(root) if isinstance(root, dict) else None
    except RecursionError:
        raise Failure("it is nested too deeply") from None
    except ValueError:
        raise Failure("one of its URLs is malformed") from None


def _compile(schema: dict[str, Any], helm: Helm) -> None:
    """The parts may be of drafts that do not mix. Under a key that no value has, Helm reads them but applies none."""
    shared: dict[str, Any] = {key: schema[key] for key in ("$schema", "definitions") if key in schema}
    trial = {**shared, "properties": {"unset": {key: each for key, each in schema.items() if key not in shared}}}
    render(Chart({"Chart.yaml": _TRIAL_CHART, SCHEMA: json.dumps(trial).encode()}), Values(()), helm)


class _Inliner:
    """Each place that a reference leads to becomes one definition. So of a large document only the used parts come."""

    def __init__(self, fetch: Callable[[str], bytes]) -> None:
        self._fetch, self._has_fetched, self._is_dynamic = fetch, False, False
        self._named: dict[str, tuple[Any, str]] = {}  # each document, $id and anchor, with the URL that surrounds it
        self._targets: list[str] = []

    def whole(self, root: dict[str, Any]) -> dict[str, Any] | None:
        self._add_document(_OWN_URL, root)
        schema, definitions = self._copy(root, _OWN_URL), {}
        for number, url in enumerate(self._targets):  # the list grows meanwhile
            definitions[f"part-{number}"] = self._copy(*self._find(url))
        draft = root.get("$schema")
        if isinstance(draft, str) and _is_remote(draft):
            draft = self._find(draft)[0].get("$schema")
        if not self._has_fetched:
            return None
        if self._is_dynamic:
            raise Failure("it has a $dynamicRef or $recursiveRef, whose meaning would change")
        return {**({"$schema": draft} if draft else {}), **schema, "definitions": definitions}

    def _copy(self, node: Any, base: str) -> Any:
        if isinstance(node, list):
            return [self._copy(each, base) for each in node]
        if not isinstance(node, dict):
            return node
        base, copy = _base_within(node, base), dict[str, Any]()
        self._is_dynamic |= "$dynamicRef" in node or "$recursiveRef" in node
        for key, value in node.items():
            if key == "$ref" and isinstance(value, str):
                copy[key] = self._reference(_joined(base, value))
            elif key in _MAPS_OF_SCHEMAS and isinstance(value, dict):
                copy[key] = {name: self._copy(each, base) for name, each in value.items()}
            elif key not in (*_NAMES, *_DEFINITIONS):
                copy[key] = value if key in _DATA else self._copy(value, base)
        return copy

    def _reference(self, url: str) -> str:
        document = urldefrag(url).url
        if document.startswith("file:") and document not in self._named:
            raise Failure(f'"{document}" is a file outside the chart')
        if not (document in self._named or _is_remote(document)):
            return url
        if url not in self._targets:
            self._targets.append(url)
        return f"#/definitions/part-{self._targets.index(url)}"

    def _find(self, url: str) -> tuple[Any, str]:
        document, fragment = urldefrag(url)
        if document not in self._named:
            self._has_fetched = True
            try:
                self._add_document(document, dict(json.loads(self._fetch(document))))
            except (ValueError, TypeError):
                raise Failure(f'"{shown_url(document)}" is not a schema in JSON') from None
        with suppress(LookupError, TypeError, ValueError):
            if fragment and not unquote(fragment).startswith("/"):
                return self._named[url]
            node, base = self._named[document]
            for step in unquote(fragment).split("/")[1:]:
                key = int(step) if isinstance(node, list) else step.replace("~1", "/").replace("~0", "~")
                node, base = node[key], _base_within(node, base)
            return node, base
        raise Failure(f'"{shown_url(document)}" has no "{fragment}"')

    def _add_document(self, url: str, document: Any) -> None:
        self._named[url] = (document, url)
        self._note_names(document, url)

    def _note_names(self, node: Any, base: str) -> None:
        within = _base_within(node, base)
        if isinstance(node, dict):
            self._named.setdefault(within, (node, base))
            for key, mark in (("$id", ""), ("id", ""), ("$anchor", "#"), ("$dynamicAnchor", "#")):
                if isinstance(node.get(key), str):
                    self._named.setdefault(_joined(within if mark else base, mark + node[key]), (node, base))
            node = list(node.values())
        if isinstance(node, list):
            for each in node:
                self._note_names(each, within)


def _base_within(node: Any, base: str) -> str:
    own = node.get("$id", node.get("id")) if isinstance(node, dict) else None
    return urldefrag(_joined(base, own)).url if isinstance(own, str) else base


def _joined(base: str, reference: str) -> str:
    return base + reference if reference.startswith("#") else urljoin(base, reference)  # urljoin knows no urn:


def _is_remote(url: str) -> bool:
    """Helm has the drafts' own schemas built in."""
    parts = urlsplit(url)
    return parts.scheme in ("http", "https") and parts.hostname != "json-schema.org"
