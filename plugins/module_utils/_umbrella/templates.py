"""What the text of a Go template defines, calls and reads, as far as that shows without running it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from .._model.merge import KeyPath
from .._templates.lexer import Action, actions, unquote, words

_KEYWORD = re.compile(rb"\s*(define|block|if|range|with|end)\b")
_CALL = re.compile(rb"""(?:include|template|block)\s+\\?["`]([^"`\\\n]+)""")
_COMPUTED_CALL = re.compile(rb"include\s+[($.](?![^}]{0,80}BasePath)")
_WORD = re.compile(rb"""["'`:]\s?([\w./%-]+)(?=["'`\r\n\\]|\Z)""")
_READ = re.compile(
    rb"""(?P<call>\b(?:index|get|hasKey)\s+[$\w.]{0,80}?)?\.(?P<root>Values|Subcharts)\b(?P<fields>(?:\.[\w\x80-\xff]+)*)"""
    rb"""(?P<keys>(?:\s+"[^"\\]*")*)"""
)
_READS_ALL = re.compile(
    rb"""\.Values\.(?:AsMap|YAML|Table|PathValue)\b|["`](?:Values|Subcharts)["`]|\.Dependencies\b"""
)


class Definition(NamedTuple):
    name: bytes
    text: bytes  # a whole define action, which renders the same in any file
    is_empty: bool  # then it replaces no other


class Read(NamedTuple):
    path: KeyPath  # in the values; empty for all of them
    whole_chart: bool = False  # through .Subcharts, which also offers a subchart's metadata and files


@cache
def definitions(text: bytes) -> tuple[Definition, ...]:
    return tuple(_definitions(text)) if b"define" in text or b"block" in text else ()


def _definitions(text: bytes) -> Iterator[Definition]:
    unclosed: list[tuple[Action, list[str]]] = []
    for action in actions(text):
        keyword = _KEYWORD.match(action.code)
        if keyword and keyword[1] != b"end":
            unclosed.append((action, words(action.code)[1:2] if keyword[1] in (b"define", b"block") else []))
        elif keyword and unclosed:
            start, names = unclosed.pop()
            if names:
                body = text[start.end : action.start]
                body = body.lstrip(b" \t\r\n") if start.closing == b"-}}" else body
                body = body.rstrip(b" \t\r\n") if action.opening == b"{{-" else body
                # A brace that ends the body would join those of the closing action.
                end = b" {{- end }}" if body.endswith(b"{") else b"{{ end }}"
                name = unquote(names[0]).encode(errors="replace")
                yield Definition(name, b"{{ define %s }}%s%s\n" % (quote(name), body, end), _is_blank(body))


def quote(text: bytes) -> bytes:
    """Return a string token that stands for `text`."""
    if b"`" not in text:
        return b"`%s`" % text
    return json.dumps(text.decode(errors="replace"), ensure_ascii=False).encode()


def _is_blank(body: bytes) -> bool:
    position = 0
    for action in actions(body):
        if action.code or body[position : action.start].strip():
            return False
        position = action.end
    return not body[position:].strip()


@cache
def only_defines(text: bytes) -> bool:
    """Tell whether every action stands in a define. If not, the file may be meant for inclusion by its path."""
    depth = 0
    for action in (found.code for found in actions(text) if found.code):
        keyword = _KEYWORD.match(action)
        if not depth and not (keyword and keyword[1] == b"define"):
            return False
        if keyword:
            depth += -1 if keyword[1] == b"end" else 1
    return True


@cache
def calls(text: bytes) -> frozenset[bytes]:
    """Return the names of the templates that it calls by a literal name."""
    return frozenset(_CALL.findall(text)) if b"{{" in text else frozenset()


@cache
def computes_names(text: bytes) -> bool:
    return b"{{" in text and bool(_COMPUTED_CALL.search(text))


@cache
def name_parts(text: bytes) -> frozenset[bytes]:
    """Return what a name may be computed from: strings, YAML values and the fixed parts of printf formats."""
    return frozenset(
        part for word in set(_WORD.findall(text)) for part in re.split(rb"%[svd]", word) if part.strip(b".-")
    )


@cache
def code(text: bytes) -> bytes:
    """Return the code of the template's actions, without comments."""
    return b";".join(action.code for action in actions(text))


def reads(text: bytes) -> Iterator[Read]:
    if _READS_ALL.search(text):
        yield Read((), whole_chart=True)
    for found in _READ.finditer(text):
        keys = found["fields"].split(b".")[1:] + (found["keys"].split(b'"')[1::2] if found["call"] else [])
        path = tuple(key.decode(errors="replace") for key in keys)
        yield Read(path) if found["root"] == b"Values" else Read(path[:1], whole_chart=True)
