"""Records on the existing revisions which stack or umbrella the release now belongs to, and its secret keys."""

from __future__ import annotations

from ..operation import Operation


def mark(operation: Operation) -> None:
    revisions, history, plan = operation.revisions, operation.history, operation.plan
    written = [revisions.mark(history, plan.release.marks), revisions.note_secret_keys(history, plan.secret_paths)]
    if any(written):
        operation.reread()
