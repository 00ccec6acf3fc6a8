"""Foresees a release whose record would not fit in a Secret."""

from __future__ import annotations

import base64
import json
import zlib
from collections import Counter
from collections.abc import Iterator

from .._model.layers import Values
from .render import RenderedRelease

_LIMIT = 1 << 20
_MARGIN = 1.02  # Go's gzip and ours differ a little. Within the margin, Helm has the last word.
_BASE64 = 4 / 3
_MOST_NAMED = 3


def oversized_record(rendered: RenderedRelease, values: Values, helm_major: int) -> Iterator[str]:
    """Helm stores the top chart's files, the user's values and all that is rendered, but no subchart's files."""
    wrapped, keeps_crds = rendered.documents != rendered.plain, rendered.chart.mentions(b'"crds/')
    parts = [
        (path, base64.b64encode(content))
        for path, content in ({} if wrapped else rendered.chart.files).items()
        if path not in ("Chart.yaml", "values.yaml") and (keeps_crds or not path.startswith("crds/"))
    ]
    parts.append(("values.yaml", _as_stored(rendered.chart.defaults.documents(helm_major))))
    parts.append(("your values", _as_stored(values.merged(helm_major))))
    parts += ((f"what {each.source} renders", _as_stored(each.text)) for each in rendered.documents)
    whole = b"".join(content for _, content in parts)
    if len(whole) * _BASE64 <= _LIMIT or (size := len(zlib.compress(whole, 9)) * _BASE64) <= _LIMIT * _MARGIN:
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


def _as_stored(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
