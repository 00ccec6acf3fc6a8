"""Lays out tables and diffs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]


def diff_text(entry: Mapping[str, str]) -> str:
    """Return an entry of Ansible's diff much as Ansible prints it."""
    from difflib import unified_diff

    before, after = (entry[side].split("\n")[:-1] for side in ("before", "after"))
    hunks = list(unified_diff(before, after, lineterm=""))[2:]
    return entry.get("prepared") or "".join(f"{line}\n" for line in (f"{entry['after_header']}:", *hunks))
