"""Deletes what a failed upgrade created. This stands in for Helm's --cleanup-on-fail, which would pass no guard."""

from __future__ import annotations

from ..._plan.deletions import deletions_after_failure
from ..operation import Operation


def clean_up(operation: Operation) -> None:
    """A revision that Helm took for a success keeps its objects, as it would with Helm alone."""
    history, previous = operation.reread(), operation.previous
    if not (previous and history.deployed and history.position == (operation.revision, "failed")):
        return
    failed = history.records[-1]
    verdicts = deletions_after_failure(operation.plan, dict(operation.run.plans), failed, previous, operation.cluster)
    operation.accept(verdicts)
    for each in verdicts:
        if each.live and each.goes:
            operation.writer.delete(each.live)
