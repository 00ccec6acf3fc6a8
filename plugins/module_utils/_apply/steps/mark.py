"""Records on the existing revisions which stack or umbrella the release now belongs to."""

from __future__ import annotations

from ..operation import Operation


def mark(operation: Operation) -> None:
    if operation.revisions.mark(operation.history, operation.plan.release.marks):
        operation.reread()
