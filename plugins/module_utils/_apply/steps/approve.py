"""Records that the latest revision has passed its gates. Only then may a rollback or reused values build on it."""

from __future__ import annotations

from ..._model import stamp
from ..operation import Operation


def approve(operation: Operation) -> None:
    """No run looks behind an approved revision, so an edit that could not be undone at the time is undone first."""
    judged = operation.history.position[0]
    operation.revisions.undo_edits(operation.history)
    record = operation.reread().find(judged)
    if record:
        operation.revisions.label(record, {stamp.UNPROVEN: None})
