"""Rewrites the templates that Helm 2 rendered and later Helms refuse, so that they give what they gave then."""

from __future__ import annotations

import re

from .._model.chart import Chart
from .._templates.lexer import TOKEN, Action, actions

_BEFORE_COMMAND = frozenset((b"if", b"with", b"range", b"(", b"|", b"=", b":="))
_INDENTED_YAML = re.compile(rb"\|\s*n?indent (\d{1,3})\s*\Z")
_NO_LINE_BREAK = re.compile(rb"\s*\{\{-\s*end\s*-\}\}|[ \t]*[\w-]")

# What Helm 2 had in a template's scope. \1 is the scope, such as $ or .context.
_BUILT_INS = [
    (re.compile(rb"\A([$\w.]*)" + re.escape(old) + rb"\b"), new)
    for old, new in (
        # Kept in .Release, so that every template sees the same second.
        (b".Release.Time.Seconds", rb'(merge \1.Release (dict "Seconds" (int64 (unixEpoch now)))).Seconds'),
        (b".Release.Time.Nanos", rb"0"),
        (b".Release.Time", rb"(now)"),
        (b".Capabilities.TillerVersion", rb'(dict "SemVer" "v2.17.0")'),
        (b".Chart.ApiVersion", rb"\1.Chart.APIVersion"),
    )
]


def modernise(chart: Chart) -> Chart:
    """Return the chart with its templates rewritten, or `chart` itself if it needs nothing."""
    return chart.edit_templates(lambda _path, text: _rewrite(text))


def _rewrite(text: bytes) -> bytes:
    pieces, position = [], 0
    for action in actions(text):
        pieces += [text[position : action.start], action.opening, _rewrite_code(action, text), action.closing]
        position = action.end
    return b"".join(pieces) + text[position:]


def _rewrite_code(action: Action, text: bytes) -> bytes:
    body = action.code
    if b"(" in body:
        body = _without_stray_arguments(body)
    if b".Time" in body or b".TillerVersion" in body or b".ApiVersion" in body:
        body = TOKEN.sub(_replace_built_in, body)
    # toYaml used to end with a newline. Without it, a template that has none of its own runs two lines together.
    indent = b"toYaml" in body and _INDENTED_YAML.search(body)
    if indent and (action.closing == b"-}}" or _NO_LINE_BREAK.match(text, action.end)):
        body += b'| printf "%s\\n' + b" " * int(indent[1]) + b'" '
    return body


def _replace_built_in(token: re.Match[bytes]) -> bytes:
    text = token[0]
    for old, new in _BUILT_INS:
        text = old.sub(new, text)
    return text


def _without_stray_arguments(body: bytes) -> bytes:
    """Go once ignored all that follows `(a)` in `if (a) or (b)`. Now it is an error."""
    pieces, position = [], 0
    leading: list[bool] = []  # for each open parenthesis, whether it starts its command
    previous, stray = b"(", None  # stray: the depth of the command whose arguments are being left out
    for found in TOKEN.finditer(body):
        token = found[0]
        if stray == len(leading) and token.startswith((b"|", b")")):
            stray = None
        if stray is None:
            pieces.append(body[position : found.end()])
        position = found.end()
        if token == b"(":
            leading.append(previous in _BEFORE_COMMAND)
        elif token.startswith(b")") and leading and leading.pop() and token == b")" and stray is None:
            stray = len(leading)
        previous = token
    return b"".join(pieces) + body[position:]
