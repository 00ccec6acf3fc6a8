"""Lays out tables and diffs, and keeps the text of charts and values from steering a terminal."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

# These would steer a terminal, or reorder what a reviewer sees.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# JSON leaves these as they are. A YAML parser refuses them, or reads them as a line break.
MISREAD_AS_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_QUOTED = "\n  | "


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Return a copy of maps and lists in which each text is changed."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {key: with_texts(item, change) for key, item in value.items()}
    return [with_texts(item, change) for item in value] if isinstance(value, (list, tuple)) else value


def one_line(text: str) -> str:
    """Escape line breaks too, so that no part of the text can pass for a line of ours."""
    return printable(text).replace("\n", "\\n")


def quoted_lines(text: str) -> str:
    """Mark each line after the first as a part of someone else's message."""
    return text.replace("\n", _QUOTED)


def unquoted_lines(text: str) -> str:
    return text.replace(_QUOTED, "\n")


def first_few(items: Sequence[object], shown: int = 5) -> str:
    """List as many items as a message has room for, and count the others."""
    listed = ", ".join(map(str, items[:shown]))
    return f"{listed} and {len(items) - shown} more" if len(items) > shown else listed


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    rows = [list(map(one_line, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]


def diff_text(entry: Mapping[str, str]) -> str:
    """Return an entry of Ansible's diff much as Ansible prints it."""
    from difflib import unified_diff

    if "prepared" in entry:
        return entry["prepared"]
    before, after = (entry[side].split("\n")[:-1] for side in ("before", "after"))
    hunks = list(unified_diff(before, after, lineterm=""))[2:]
    return "".join(f"{line}\n" for line in (f"{entry['after_header']}:", *hunks))
