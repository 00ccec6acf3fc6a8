"""Divides the text of a template into its own body and those of the named templates that it defines."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache

from .lexer import Action, actions, quote, unquote, without_actions, words

_KEYWORD = re.compile(rb"\s*(define|block|if|range|with|end)\b")


@dataclass(eq=False)
class Body:
    name: str | None = None  # of a named template
    code: list[bytes] = field(default_factory=list)  # of its actions, without those of the definitions inside it
    text: bytes = b""  # of a named template: a whole define action, which renders the same in any file
    is_empty: bool = False  # then it replaces no other definition


@cache
def bodies(text: bytes) -> list[Body]:
    """Return the text's own body, and then the named ones."""
    found = [Body()]
    unclosed: list[tuple[Action, Body]] = []
    for action in (each for each in actions(text) if each.code.strip()):
        keyword, body = _KEYWORD.match(action.code), unclosed[-1][1] if unclosed else found[0]
        if keyword and keyword[1] in (b"define", b"block") and (name := words(action.code)[1:2]):
            if keyword[1] == b"block":
                body.code.append(action.code.replace(b"block", b"template", 1))
            unclosed.append((action, Body(unquote(name[0]))))
            continue
        if keyword and keyword[1] != b"end":
            unclosed.append((action, body))
        elif keyword and unclosed:
            start, _ = unclosed.pop()
            if body is not (unclosed[-1][1] if unclosed else found[0]):
                found.append(_closed(body, text, start, action))
                continue
        body.code.append(action.code)
    return found


def _closed(body: Body, text: bytes, start: Action, end: Action) -> Body:
    inner = text[start.end : end.start]
    inner = inner.lstrip(b" \t\r\n") if start.closing == b"-}}" else inner
    inner = inner.rstrip(b" \t\r\n") if end.opening == b"{{-" else inner
    # A brace that ends the body would join those of the closing action.
    closing = b" {{- end }}" if inner.endswith(b"{") else b"{{ end }}"
    body.text = b"{{ define %s }}%s%s\n" % (quote(str(body.name)), inner, closing)
    body.is_empty = not body.code and not without_actions(inner).strip()
    return body


def definitions(text: bytes) -> list[Body]:
    return bodies(text)[1:] if b"define" in text or b"block" in text else []
