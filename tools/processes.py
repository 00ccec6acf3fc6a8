"""Looks at a process that we started and at its descendants, through Linux's /proc."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path


def tree(pid: int) -> list[int]:
    """Parents come before their children."""
    children: list[str] = []
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            children += _read(thread / "children").split()
    return [pid, *(descendant for child in children for descendant in tree(int(child)))]


def arguments(pid: int) -> list[str]:
    """Empty once the process has ended."""
    return _read(Path(f"/proc/{pid}/cmdline")).split("\0")[:-1]


def megabytes(pid: int) -> float:
    """Its proportional set size, so that a sum counts a shared page once."""
    lines = _read(Path(f"/proc/{pid}/smaps_rollup")).splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) * 1024 / 1e6


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
