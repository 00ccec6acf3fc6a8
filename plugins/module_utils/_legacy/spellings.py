"""Remembers how a template printed its numbers and booleans, since one that must be a string keeps that text."""

from __future__ import annotations

import json
import re

from .._base.yaml.reader import read_stream
from .._base.yaml.scalars import resolve
from .._model.manifest import Document, items_in
from .._model.merge import scalars

Spellings = dict[str, str]  # the text of each scalar of an object, by its dotted path
_INDEX = re.compile(r"\[(\d+)\]")


def spellings_of(document: Document) -> list[Spellings]:
    """Returns those of each object of a document that still has the text that Helm rendered."""
    bodies = read_stream(document.text, document.source, verbatim=True).documents
    items = (item for body in bodies if body for item in items_in(body, document.source))
    return [{".".join(path): text for path, text in scalars(item) if isinstance(text, str)} for item in items]


def as_printed(value: float, path: str, spellings: Spellings) -> str:
    """A rule may have copied the field from elsewhere, as it makes a selector from the pod labels."""
    path, key = (_INDEX.sub(r".\1", each) for each in (path, path.rpartition(".")[2]))
    moved = (text for place, text in spellings.items() if place.endswith(f".{key}"))
    for text in (spellings.get(path, ""), *moved):
        meaning = resolve(text)
        if type(meaning) is type(value) and meaning == value:
            return text
    return json.dumps(value)
