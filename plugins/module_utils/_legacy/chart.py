"""Rewrites what Helm 2 offered to a chart and later Helms refuse."""

from __future__ import annotations

import re

from .._chart.model import Chart

_ACTION = re.compile(rb"\{\{(?:(?!\{\{|\}\}).)*\}\}", re.DOTALL)
_SCOPE = rb"(?<![$\w.)])([$\w.]*)"
# Strings are in backquotes, so that the new text also fits into a quoted string of values.yaml.
_REPLACEMENTS = [
    (re.compile(_SCOPE + old + rb"\b"), new)
    for old, new in (
        # Kept in .Release, so that every template sees the same second.
        (rb"\.Release\.Time\.Seconds", rb"(merge \1.Release (dict `Seconds` (int64 (unixEpoch now)))).Seconds"),
        (rb"\.Release\.Time\.Nanos", rb"0"),
        (rb"\.Release\.Time", rb"(now)"),
        (rb"\.Capabilities\.TillerVersion", rb"(dict `SemVer` `v2.17.0`)"),
        (rb"\.Chart\.ApiVersion", rb"\1.Chart.APIVersion"),
    )
]
_TELLTALE = re.compile(rb"\.Release\.Time|\.TillerVersion|\.Chart\.ApiVersion")


def modernise(chart: Chart) -> Chart:
    """Gives `chart` itself if it needs nothing."""
    return chart.edit_templates(lambda _path, text: _template(text))


def _template(text: bytes) -> bytes:
    return _ACTION.sub(_action, text) if _TELLTALE.search(text) else text


def _action(found: re.Match[bytes]) -> bytes:
    text = found[0]
    for old, new in _REPLACEMENTS:
        text = old.sub(new, text)
    return text
