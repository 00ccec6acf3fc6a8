"""Returns to the revision that the user named."""

from __future__ import annotations

from ..._model import stamp
from ..operation import Operation
from ..rollback import return_to


def restore(operation: Operation) -> None:
    history, wanted = operation.history, operation.plan.release.revision
    target = next(each for each in history.records if each.revision == wanted)
    operation.changed, operation.revision, operation.last_good = True, history.next_revision, history.current
    return_to(operation, target, operation.verdicts, {stamp.ASKED_FOR: str(history.next_revision)})
