"""Asks the guard a last time, gives each object that changes hands its new owner, and deletes what Helm overlooks."""

from __future__ import annotations

from ..._base.errors import Failure
from ..._model.manifest import owner_of
from ..._plan.deletions import find_deletions
from ..._plan.guard import Cause
from ..._plan.protection import forbidden, refusal
from ..operation import Operation
from ..owners import set_owner


def hand_over(operation: Operation) -> None:
    plan, writer = operation.plan, operation.writer
    planned = {each.ref for each in plan.deletes}
    operation.verdicts = find_deletions(plan, dict(operation.run.plans), operation.cluster, planned)
    if lost := forbidden(operation.verdicts, plan.release):  # a controller may have made a claim since the plan
        raise Failure(refusal(lost, plan.release))
    operation.accept(operation.verdicts)
    for each in operation.verdicts:
        if each.live and each.new_owner and owner_of(each.live) == plan.key:
            set_owner(each.live, each.new_owner, writer)
        elif each.live and each.cause == Cause.CLEAN_UP and each.goes:
            writer.delete(each.live)
    for live in plan.existing.values():
        set_owner(live, plan.key, writer)
