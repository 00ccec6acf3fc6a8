"""Asks the guard a last time, gives each object that changes hands its new owner, and deletes what Helm overlooks."""

from __future__ import annotations

from collections.abc import Iterable

from ..._base.errors import Failure
from ..._change.changes import Changes
from ..._deletion.deletions import find_deletions
from ..._deletion.guard import Cause, Verdict
from ..._deletion.protection import forbidden, refusal
from ..._kube.cluster import Cluster
from ..._kube.writer import ClusterWriter
from ..._model.manifest import owner_of
from ..._plan.plan import ReleasePlan
from ..owners import set_owner


def with_final_verdicts(plan: ReleasePlan, changes: Changes, cluster: Cluster) -> ReleasePlan:
    """Nothing goes that the plan did not list. A controller may have made a claim since then."""
    verdicts = find_deletions(plan.change, changes, cluster, {each.ref for each in plan.deletes})
    if lost := forbidden(verdicts, plan.release):
        raise Failure(refusal(lost, plan.release))
    return plan._replace(verdicts=tuple(verdicts))


def hand_over(plan: ReleasePlan, writer: ClusterWriter) -> None:
    for each in plan.verdicts:
        if each.live and each.new_owner and owner_of(each.live) == plan.key:
            set_owner(each.live, each.new_owner, writer)
    delete_overlooked(plan.verdicts, writer)
    for live in plan.existing.values():
        set_owner(live, plan.key, writer)


def delete_overlooked(verdicts: Iterable[Verdict], writer: ClusterWriter) -> None:
    for each in verdicts:
        if each.live and each.goes and each.cause == Cause.CLEAN_UP:
            writer.delete(each.live)
