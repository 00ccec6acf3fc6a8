"""Asks the guard a last time, gives each object that changes hands its new owner, and deletes what Helm overlooks."""

from __future__ import annotations

from ..._model.manifest import owner_of
from ..._plan.deletions import find_deletions
from ..._plan.guard import Cause
from ..operation import Operation
from ..owners import set_owner


def hand_over(operation: Operation) -> None:
    plan, writer = operation.plan, operation.writer
    operation.verdicts = find_deletions(plan, operation.run.plans, operation.cluster, {x.ref for x in plan.deletes})
    operation.accept(operation.verdicts)
    for each in operation.verdicts:
        if each.live and each.new_owner and owner_of(each.live) == plan.key:
            set_owner(each.live, each.new_owner, writer)
        elif each.live and each.cause == Cause.CLEAN_UP and not each.stays:
            writer.delete(each.live)
    for live in plan.existing.values():
        set_owner(live, plan.key, writer)
