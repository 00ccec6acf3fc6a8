"""Deletes what a failed upgrade created. This stands in for Helm's --cleanup-on-fail, which would pass no guard."""

from __future__ import annotations

from ..._model.manifest import owner_of
from ..._model.record import Record
from ..._plan.deletions import other_releases
from ..._plan.guard import LEFT_BY_FAILURE, Cause, Leaving, Verdict, examine, is_edited, is_volume, may_hold_data
from ..._plan.stored import stored_objects
from ..operation import Operation


def clean_up(operation: Operation) -> None:
    """A revision that Helm took for a success keeps its objects, as it would with Helm alone."""
    if (
        operation.last_good
        and operation.history.deployed
        and operation.history.position == (operation.revision, "failed")
    ):
        for each in deletions_after_failure(operation, operation.last_good):
            if each.live and not each.stays:
                operation.writer.delete(each.live)


def deletions_after_failure(operation: Operation, good: Record) -> list[Verdict]:
    """Judges the objects that only the failed revision holds. Adopted ones stay, and so do Secrets beside data."""
    plan, cluster = operation.plan, operation.cluster
    wanted, failed = (stored_objects(each, cluster) for each in (good, operation.history.records[-1]))
    leaving = [Leaving(ref, item, Cause.ROLLBACK) for ref, item in failed.items() if ref not in wanted]
    verdicts = examine(leaving, plan.key, other_releases(plan, operation.run.plans, cluster), cluster)
    has_data = any(
        is_volume(x.ref) or x.ref.kind == "StatefulSet" or (x.stays and may_hold_data(x.ref)) for x in verdicts
    )

    def spared(verdict: Verdict) -> Verdict:
        ref, before = verdict.ref, plan.existing.get(verdict.ref)
        if before and owner_of(before) != plan.key:
            return verdict.kept("it was there before this release took it over")
        if (ref.kind == "Secret" and has_data) or (before and (may_hold_data(ref) or is_edited(failed[ref], before))):
            return verdict.kept(LEFT_BY_FAILURE)
        return verdict

    verdicts = [each if each.stays else spared(each) for each in verdicts]
    operation.accept(verdicts)
    return verdicts
