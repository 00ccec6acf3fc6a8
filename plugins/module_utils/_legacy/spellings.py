"""Remembers how a template printed its numbers and booleans, since one that must be a string keeps that text."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from .._base.yaml.reader import read_stream
from .._base.yaml.scalars import resolve
from .._model.manifest import Document


class Spellings:
    def __init__(self, verbatim: Any = None) -> None:
        """`verbatim` is an object with a string for each scalar."""
        self._by_path: dict[str, str] = {}
        self._note(verbatim, "")

    def _note(self, value: Any, path: str) -> None:
        if isinstance(value, dict):
            for key, item in value.items():
                self._note(item, f"{path}.{key}" if path else key)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                self._note(item, f"{path}[{index}]")
        elif isinstance(value, str):
            self._by_path[path] = value

    def of(self, value: float, path: str) -> str:
        """A rule may have copied the field from elsewhere, as it makes a selector from the pod labels."""
        key = path.rpartition(".")[2]
        moved = (text for place, text in self._by_path.items() if place.endswith(f".{key}"))
        for text in (self._by_path.get(path, ""), *moved):
            meaning = resolve(text)
            if type(meaning) is type(value) and meaning == value:
                return text
        return json.dumps(value)


def spellings_of(document: Document) -> list[Spellings]:
    """Returns those of each object of a document that still has the text that Helm rendered."""
    bodies = read_stream(document.text, document.source, verbatim=True).documents
    return [Spellings(item) for body in bodies if body for item in _items(body)]


def _items(body: Any) -> Iterator[Any]:
    if str(body.get("kind")).endswith("List") and isinstance(body.get("items", 0), (list, type(None))):
        for item in body["items"] or ():
            yield from _items(item)
    else:
        yield body
