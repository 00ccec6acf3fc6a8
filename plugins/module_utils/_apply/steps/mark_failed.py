"""Leaves the revision that this run made failed, never pending, and not deployed if it was rejected."""

from __future__ import annotations

from ..operation import Operation


def mark_failed(operation: Operation) -> None:
    history = operation.reread()
    if history.position[0] != operation.revision:
        return
    if operation.rejected or history.records[-1].claimed:
        operation.history = operation.revisions.fail_pending(
            history, "Given up as not ready," if operation.rejected else "Interrupted"
        )
    if operation.rejected and operation.history.position[1] == "deployed":
        operation.history = operation.revisions.fail_deployed(operation.history, operation.plan.history.unfinished)
