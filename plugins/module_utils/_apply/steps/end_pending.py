"""Marks the revision that a dead operation left pending as failed, so that Helm accepts the next command."""

from __future__ import annotations

from ..operation import Operation


def end_pending(operation: Operation) -> None:
    operation.start_from(operation.revisions.fail_pending(operation.history))
