"""Explains a revision that a Helm other than ours has left pending."""

from __future__ import annotations

from .._model.record import Record


def foreign_operation(record: Record, patience: float | None, now: float) -> str:
    age = max(0, round(now - record.written_at))
    advice = (
        "If that Helm is dead, set take_over_after, such as 30m, and run again."
        if patience is None
        else f"It is taken over when it is older than take_over_after, {patience:g} s."
    )
    return f"Revision {record.revision} has been {record.status} for {age} s, under a Helm that is not ours. {advice}"
