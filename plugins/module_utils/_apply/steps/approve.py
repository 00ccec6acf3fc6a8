"""Records that the latest revision has passed its gates. Only then may a rollback or reused values build on it."""

from __future__ import annotations

from ..._model import stamp
from ..revisions import Revisions


def approve(revisions: Revisions) -> None:
    """No run looks behind an approved revision, so an edit that could not be undone at the time is undone first."""
    judged = revisions.latest.revision
    revisions.reread()
    revisions.undo_edits()
    if record := revisions.history.find(judged):
        revisions.label(record, {stamp.UNPROVEN: None})
