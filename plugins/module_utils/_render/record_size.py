"""Foresees a release whose record would not fit in a Secret."""

from __future__ import annotations

import base64
import json
import zlib
from collections import Counter
from collections.abc import Iterator

from .._change.rendered import RenderedRelease
from .._model.chart import Chart
from .._model.layers import Values
from .._model.manifest import Document

_LIMIT = 1 << 20
_MARGIN = 1.02  # Go's gzip and ours differ a little. Within the margin, Helm has the last word.
_BASE64 = 4 / 3
_MOST_NAMED = 3


def fits(chart: Chart, manifest: list[Document], values: Values, helm_major: int) -> bool:
    """Says whether the record is sure to fit."""
    return _size(_parts(chart, manifest, values, helm_major)) * _MARGIN <= _LIMIT


def oversized_record(rendered: RenderedRelease, values: Values, helm_major: int) -> Iterator[str]:
    parts = _parts(rendered.chart, rendered.manifest, values, helm_major)
    size = _size(parts)
    if size <= _LIMIT * _MARGIN:
        return
    sizes: Counter[str] = Counter()
    for name, content in parts:
        sizes[name] += round(len(zlib.compress(content, 1)) * _BASE64)
    largest = ", ".join(f"{name} ({each >> 10} KiB)" for name, each in sizes.most_common(_MOST_NAMED))
    yield (
        f"Its record would take about {round(size) >> 10} KiB, and a Secret holds 1024. "
        f"The largest parts are {largest}. "
        "List the files that no template reads in .helmignore, move large ones to a subchart, or set split: true."
    )


def _parts(chart: Chart, manifest: list[Document], values: Values, helm_major: int) -> list[tuple[str, bytes]]:
    """Helm stores the top chart's files, the user's values and all that is rendered, but no subchart's files."""
    files = ((path, content) for path, content in chart.files.items() if path not in ("Chart.yaml", "values.yaml"))
    return [
        *((path, base64.b64encode(content)) for path, content in files),
        ("values.yaml", _as_stored(chart.defaults.documents(helm_major))),
        ("your values", _as_stored(values.merged(helm_major))),
        *((f"what {each.source} renders", _as_stored(each.text)) for each in manifest),
    ]


def _size(parts: list[tuple[str, bytes]]) -> float:
    """What fits even without compression is not compressed."""
    whole = b"".join(content for _, content in parts)
    return _BASE64 * (len(whole) if len(whole) * _BASE64 * _MARGIN <= _LIMIT else len(zlib.compress(whole, 9)))


def _as_stored(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
