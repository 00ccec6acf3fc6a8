"""Reads the YAML of manifests and patches, and refuses what a parser would pass over in silence."""

from __future__ import annotations

import json
import re
from typing import Any

from .._base.errors import Failure
from .._base.yaml.reader import read_stream, walk

_ESCAPE = re.compile(rb"(\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|\\.")


def strict_documents(text: bytes | str, name: str) -> list[tuple[Any, int]]:
    """Returns each document that is not empty, with its first line."""
    content = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    stream = read_stream(as_yaml(content), name, located=True)
    for tag, line in stream.tags:
        if tag != "!unsafe":  # it asks that braces stay text, and they do
            raise Failure(
                f"{name}, line {line}: Kubernetes would not get what the tag {tag} stands for. Remove the tag, "
                'or put the value in a variable and use that in a ".j2" template.'
            )
    for address, _value, mark in (each for document in stream.documents for each in walk(document)):
        if mark and mark.repeats:
            raise Failure(
                f'{name}, line {mark.line}: the key "{address[-1]}" is also on line {mark.repeats[-1]}. '
                'Remove one of the two, or put a line "---" between two objects.'
            )
    documents = zip(stream.documents, stream.starts)
    return [(document, _first_line(document) or line) for document, line in documents if document is not None]


def as_yaml(text: bytes) -> bytes:
    """JSON may spell an emoji as two escapes, which is the one thing in it that YAML refuses."""

    def joined(found: re.Match[bytes]) -> bytes:
        return b"\\U%08x" % ord(json.loads(b'"%s"' % found[1])) if found[1] else found[0]

    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return text
    return _ESCAPE.sub(joined, text)


def _first_line(document: Any) -> int | None:
    return min((mark.line for mark in getattr(document, "marks", {}).values()), default=None)
