"""Records a release that needs no new revision as ours, and its secret keys, by labels alone."""

from __future__ import annotations

from contextlib import suppress

from ..._kube.api import ApiFailure
from ..operation import Operation


def label(operation: Operation) -> None:
    plan = operation.plan
    with suppress(ApiFailure):  # then the next run compares again
        operation.revisions.label(plan.history.records[-1], plan.labels)
        operation.revisions.mark(plan.history, plan.release.marks)
        operation.revisions.note_secret_keys(plan.history, plan.secret_paths)
    with suppress(ApiFailure):  # another host may have been quicker with the labels above
        operation.revisions.note_hosts(plan.history.records[-1], plan.host_labels)
