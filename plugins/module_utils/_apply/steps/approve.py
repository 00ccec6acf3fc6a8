"""Records that the latest revision has passed its gates. Only then may a rollback or reused values build on it."""

from __future__ import annotations

from ..._model import stamp
from ..operation import Operation


def approve(operation: Operation) -> None:
    """The earlier steps may have relabelled the record, so it is read again."""
    judged = operation.history.position[0]
    record = operation.reread().find(judged)
    if record:
        operation.revisions.label(record, {stamp.UNPROVEN: None})
