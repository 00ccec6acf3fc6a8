"""Returns to the revision that the user named."""

from __future__ import annotations

from ..._model import stamp
from ..operation import Operation
from ..rollback import return_to


def restore(operation: Operation) -> None:
    history, target = operation.history, operation.plan.target
    if not target:
        raise AssertionError("A plan that rolls back has a target.")
    operation.changed, operation.revision, operation.previous = True, history.next_revision, history.current
    return_to(operation, target, operation.verdicts, {stamp.ASKED_FOR: str(history.next_revision)})
