"""Writes a saved plan as Markdown that fits a pull-request comment."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._base.text import printable

LIMIT = 60_000  # characters; GitHub takes 65,536
_FOR_NOTES = 3000  # of the limit, this much is kept for the heading and for saying what was cut
_LONGEST_LINE, _LONGEST_TITLE, _MOST_NAMED = 1000, 120, 15


def plan_text(plan: Mapping[str, Any]) -> str:
    return "\n".join(
        [*plan["summary"], "", *(each["text"] for release in plan["releases"] for each in release["diff"])]
    )


def plan_page(host: str, plan: Mapping[str, Any]) -> str:
    """The summary comes first. Of the diffs, the longest are cut first."""
    summary, lost_lines = _fitted("\n".join(plan["summary"]), LIMIT - _FOR_NOTES)
    diffs = [(each["title"], _fenced(each["text"], "diff")) for release in plan["releases"] for each in release["diff"]]
    room, kept = LIMIT - _FOR_NOTES - len(summary), set()
    for index in sorted(range(len(diffs)), key=lambda index: len(diffs[index][1])):
        room -= len(diffs[index][1]) + 1
        kept.update([index] if room >= 0 else [])
    cut = [f"the last {lost_lines} lines of the summary"] if lost_lines else []
    cut += (title[:_LONGEST_TITLE] for index, (title, _) in enumerate(diffs) if index not in kept)
    parts = [_heading("Plan", host), summary, *_what_was_cut(cut), *(diffs[index][1] for index in sorted(kept))]
    return "\n".join(parts)


def failure_page(host: str, message: str) -> str:
    text, lost_lines = _fitted(message, LIMIT - _FOR_NOTES)
    more = [f"{lost_lines} more lines are in the job's output.\n"] if lost_lines else []
    return "\n".join([_heading("No plan", host), text, *more])


def _heading(title: str, host: str) -> str:
    plain = re.sub(r"[^\w.-]+", " ", host)[:_LONGEST_TITLE]
    return f"### {title} for `{plain}`\n"


def _what_was_cut(cut: Sequence[str]) -> list[str]:
    if not cut:
        return []
    named = [re.sub(r"[^ -_a-~]", "?", each) for each in cut[:_MOST_NAMED]]
    more = [f"and {len(cut) - _MOST_NAMED} more"] if cut[_MOST_NAMED:] else []
    return ["**Cut to fit a comment.** The JSON file has these too:\n", _fenced("\n".join([*named, *more]), "text")]


def _fitted(text: str, room: int) -> tuple[str, int]:
    """Return as many of the first lines as fit, and the number of the others."""
    lines = text.split("\n")
    count = len(lines)
    while len(block := _fenced("\n".join(lines[:count]), "text")) > room:
        count = min(count - 1, count * room // len(block))
    return block, len(lines) - count


def _fenced(text: str, language: str) -> str:
    """Inside a fence that it cannot close, no text is a link, a mention or HTML."""
    lines = printable(text).rstrip("\n").split("\n")
    body = "\n".join(
        x[:_LONGEST_LINE] + (f" [{len(x) - _LONGEST_LINE} characters cut]" if x[_LONGEST_LINE:] else "") for x in lines
    )
    fence = "`" * max(map(len, ["```", *(f"`{run}" for run in re.findall("`+", body))]))
    return f"{fence}{language}\n{body}\n{fence}\n"
