"""Lays out one release's explanation for a terminal."""

from __future__ import annotations

import json
import posixpath
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ..module_utils._base.text import one_line, shortened

Entry = dict[str, Any]

_VALUE_WIDTH, _SHADOW_WIDTH, _HINT_WIDTH = 40, 24, 100
_WIDEST_PADDING = 60  # one long cell must not push all other rows apart


def narrowed(entries: Sequence[Entry], key: str | None) -> list[Entry]:
    """`key` is any run of whole steps of a path: "image" finds image.tag and db.image.tag."""
    wanted = f".{key.lower().strip('.')}." if key else ""
    return [entry for entry in entries if wanted in f".{entry['key'].lower()}." or not entry["key"]]


def without_copies(origins: Sequence[Entry]) -> list[Entry]:
    """Helm copies each global into every subchart."""
    first: dict[tuple[Any, ...], Entry] = {}
    for origin in sorted(origins, key=lambda each: each["key"].count(".")):
        name = f".{origin['key']}".partition(".global.")[2]
        first.setdefault((name, origin["layer"], origin["line"]) if name else (origin["key"],), origin)
    return sorted(first.values(), key=lambda each: each["key"].split("."))


def lay_out(title: str, origins: Sequence[Entry], findings: Sequence[Entry], key: str | None) -> str:
    origins = [each for origin in origins for each in (origin, *_entries(origin))]
    names = _short_names({claim["layer"] for origin in origins for claim in (origin, *origin["shadows"])})
    rows = [_row(origin, names, None if key else _VALUE_WIDTH) for origin in origins]
    subject = f'value under "{key}"' if key else "value"
    parts = [
        [title],
        _aligned([("KEY", "VALUE", "SET BY", "REPLACES"), *rows])
        if rows
        else [f"No {subject} differs from the chart's defaults."],
        _aligned([(short, f"= {layer}") for layer, short in sorted(names.items()) if short != layer]),
        [line for finding in findings for line in _finding(finding)] or ["No findings."],
    ]
    return "\n\n".join("\n".join(map(one_line, part)) for part in parts if part) + "\n"


def _entries(origin: Entry) -> Iterator[Entry]:
    """Each entry of an edited list gets a row of its own."""
    for index, source in enumerate(origin.get("entries", ())):
        yield {**source, "key": f"{origin['key']}.{index}", "value": origin["value"][index], "shadows": []}


def _short_names(layers: set[str]) -> dict[str, str]:
    counts = Counter(posixpath.basename(layer) for layer in layers if layer.startswith("/"))
    short = {layer: posixpath.basename(layer) for layer in layers}
    return {layer: name if layer.startswith("/") and counts[name] == 1 else layer for layer, name in short.items()}


def _row(origin: Entry, names: dict[str, str], width: int | None) -> tuple[str, ...]:
    def where(claim: Entry) -> str:
        return names[claim["layer"]] + (f":{claim['line']}" if claim["line"] else "")

    value = "(removed)" if origin.get("removed") else _text(origin["value"], width)
    if "entries" in origin:
        value = "(edited list)"
    shadows = (f"{_text(each['value'], width and _SHADOW_WIDTH)} ({where(each)})" for each in origin["shadows"])
    return json.dumps(origin["key"], ensure_ascii=False)[1:-1], value, where(origin), ", ".join(shadows)


def _text(value: Any, width: int | None) -> str:
    """JSON, so that "1" differs from 1 and a value stays on its line."""
    text = json.dumps(value, ensure_ascii=False)
    return text if width is None else shortened(text, width)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max((len(cell) for cell in column if len(cell) <= _WIDEST_PADDING), default=0) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]


def _finding(finding: Entry) -> Iterator[str]:
    where = finding["layer"] + (f":{finding['line']}" if finding["line"] else "")
    if finding["variable"] not in (None, finding["layer"]):
        where = f"{finding['variable']}, {where}"
    yield "  ".join(filter(None, (f"{finding['kind']}:", finding["key"], f"({where})")))
    yield from textwrap.wrap(
        finding["hint"], _HINT_WIDTH, initial_indent="    ", subsequent_indent="    ", break_long_words=False
    )
