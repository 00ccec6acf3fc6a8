"""Splits the text of a Go template into actions, and an action into tokens.

A broken template is read in one pass like any other, and is left for Helm to refuse.
"""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

# Each alternative also ends at the end of the text, so no match is ever tried twice.
_STRING = rb""""(?:\\.|[^"\\\n])*"?|`[^`]*`?|'(?:\\.|[^'\\\n])*'?"""
_COMMENT = rb"(?:-\s+)?/\*.*?(?:\*/\s*-?\}\}|\Z)"
_CODE = rb"""((?:[^}"`']+|""" + _STRING + rb"|\}(?!\}))*)(?:\}\}|\Z)"
_ACTION = re.compile(rb"\{\{(?:" + _COMMENT + b"|-?" + _CODE + b")", re.DOTALL)
# A token is a string, an operator or a word. A closing parenthesis keeps the fields that follow it.
TOKEN = re.compile(_STRING + rb"""|:?=|[(|]|\)(?:\.[^\s()|:=,"`']*)?|[^\s()|:=,"`']+""")
_ESCAPE = re.compile(r"""\\(?:[abfnrtv\\'"]|[0-3][0-7]{2}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})""")


class Action(NamedTuple):
    """An action is one {{ ... }} of a template."""

    start: int
    end: int
    opening: bytes  # the braces, with a trim mark if there is one
    code: bytes  # empty for a comment
    closing: bytes


def actions(text: bytes) -> Iterator[Action]:
    for found in _ACTION.finditer(text):
        if found[1] is None:
            yield Action(*found.span(), found[0], b"", b"")
        else:
            code = found[1].removesuffix(b"-")
            opening, closing = text[found.start() : found.start(1)], text[found.start(1) + len(code) : found.end()]
            yield Action(*found.span(), opening, code, closing)


def words(code: bytes) -> list[str]:
    """Return the tokens as text."""
    return [token.decode(errors="replace") for token in TOKEN.findall(code)]


def unquote(word: str) -> str:
    """Return the text that a string token stands for."""
    if not word.startswith('"'):
        return word.strip("`")
    return _ESCAPE.sub(lambda found: codecs.decode(found[0], "unicode_escape"), word[1:].removesuffix('"'))


def quote(text: str) -> bytes:
    """Return a string token that stands for `text`."""
    return (json.dumps(text, ensure_ascii=False) if "`" in text else f"`{text}`").encode(errors="replace")


def without_actions(text: bytes) -> bytes:
    return _ACTION.sub(b"", text)
