"""Asks the guard a last time, gives each object that changes hands its new owner, and deletes what Helm overlooks."""

from __future__ import annotations

from ..._kube.writer import ClusterWriter
from ..._model.manifest import Object, owned_by, owner_of
from ..._model.record import Key
from ..._plan.deletions import find_deletions, warn_of_kept
from ..._plan.guard import Cause
from ..operation import Operation


def hand_over(operation: Operation) -> None:
    plan, writer = operation.plan, operation.writer
    planned = {each.ref for each in plan.deletes}
    operation.verdicts = [
        each if each.stays or each.ref in planned else each._replace(stays=True, why="the plan did not list it")
        for each in find_deletions(plan, operation.run.plans, operation.cluster)
        if each.cause or each.ref in planned
    ]
    warn_of_kept(plan.key, operation.verdicts, operation.run.warn)
    operation.deleted += [each for each in operation.verdicts if not each.stays]
    for each in operation.verdicts:
        if each.live and each.heir and owner_of(each.live) == plan.key:
            _give(each.live, each.heir, writer)
        elif each.live and each.cause == Cause.CLEAN_UP and not each.stays:
            writer.delete(each.live)
    for live in plan.existing.values():
        _give(live, plan.key, writer)


def _give(live: Object, heir: Key, writer: ClusterWriter) -> None:
    """The marks are all that Helm needs to adopt an object."""
    if owner_of(live) != heir:
        writer.mark_as_applied(writer.patch(live, owned_by({}, *heir)))
