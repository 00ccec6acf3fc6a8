"""Returns to the last good revision. Helm's --atomic would uninstall a failed first install, volumes and all."""

from __future__ import annotations

from ..._plan.rollback import crd_obstacle
from ..operation import Operation
from ..readiness import wait_until_ready
from ..rollback import return_to
from .clean_up import deletions_after_failure


def roll_back(operation: Operation) -> None:
    history, good, run = operation.history, operation.last_good, operation.run
    if history.position[0] != operation.revision:  # Helm made no revision
        return
    target = history.find(good.revision) if good else None
    if target is None:
        note = "There is no good revision to return to. The release's objects and volumes stay for the next run."
        operation.notes.append(note)
    elif obstacle := crd_obstacle(operation.plan.release, history, target, run.cluster, run.store, run.warn):
        operation.notes.append(f"It was not rolled back, since {obstacle}.")
    else:
        run.say(f"{operation.key}: rollback to revision {target.revision} started")
        return_to(operation, target, deletions_after_failure(operation, target), {})
        operation.notes.append(f"It was rolled back to revision {target.revision}.")
        wait_until_ready(operation, fail_fast=False)
