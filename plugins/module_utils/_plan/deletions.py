"""Works out which objects leave a release, and asks the guard about them."""

from __future__ import annotations

from collections.abc import Container, Iterable

from .._base.errors import Warn
from .._kube.cluster import Cluster
from .._model.manifest import Ref
from .._model.record import Key
from .decide import INSTALL, ROLLBACK, UNINSTALL
from .guard import LEFT_BY_FAILURE, UNPLANNED, Cause, Leaving, OtherReleases, Verdict, examine, is_edited, may_hold_data
from .plan import Plan, ReleasePlan
from .stored import stored_objects


def other_releases(plan: ReleasePlan, plans: Plan, cluster: Cluster) -> OtherReleases:
    holders = {ref: key for key, each in plans.items() for ref, _ in cluster.identify(each.objects, key.namespace)}
    present = (key.namespace for key, each in plans.items() if each.release.inputs)
    return OtherReleases(
        holders,
        frozenset(need for need in plan.release.needs if plans[need].action == UNINSTALL),
        frozenset({*(ref.namespace for ref in holders), *present}),
        plan.release.has_unselected_siblings or any(each.deferred for each in plans.values()),
    )


def find_deletions(
    plan: ReleasePlan, plans: Plan, cluster: Cluster, planned: Container[Ref] | None = None
) -> list[Verdict]:
    history = plan.history
    if plan.deferred or not history.current or not (plan.deploys or plan.action in (UNINSTALL, ROLLBACK)):
        return []
    causes = dict.fromkeys(history.possibly_live, Cause.CLEAN_UP)
    if plan.action == UNINSTALL:
        causes[history.current] = Cause.UNINSTALL
    elif plan.action == ROLLBACK:
        causes[history.current] = Cause.ROLLBACK
    elif plan.action != INSTALL:
        causes[history.deployed or history.current] = Cause.UPGRADE
    wanted = dict(cluster.identify(plan.objects, plan.key.namespace))
    leaving = [
        Leaving(ref, item, causes[record])
        for record in sorted(causes, key=lambda each: causes[each] != Cause.CLEAN_UP)  # the last for an object counts
        for ref, item in stored_objects(record, cluster).items()
        if ref not in wanted
    ]
    verdicts = examine(leaving, plan.key, other_releases(plan, plans, cluster), cluster, planned) if leaving else []
    return _keeping_data(verdicts, leaving) if plan.action == ROLLBACK else verdicts


def _keeping_data(verdicts: list[Verdict], leaving: list[Leaving]) -> list[Verdict]:
    """What a later revision added has been in use, and whoever rolls back in a hurry does not mean to lose it."""
    stored, why = {each.ref: each.stored for each in leaving}, "it may hold data. Delete it if it is unused"

    def judged(each: Verdict) -> Verdict:
        # A StatefulSet may go, since the guard has kept any that would take a volume along.
        holds_data = may_hold_data(each.ref) and each.ref.kind != "StatefulSet"
        edited = each.live and each.ref in stored and is_edited(stored[each.ref], each.live)
        is_ours = each.why == LEFT_BY_FAILURE or ((not each.stays or each.why == UNPLANNED) and (holds_data or edited))
        return each._replace(stays=True, why=why) if is_ours else each

    return list(map(judged, verdicts))


def warn_of_kept(key: Key, verdicts: Iterable[Verdict], warn: Warn) -> None:
    for each in verdicts:
        if each.why:
            warn(f"Release {key}: {each.ref} is not deleted, since {each.why}.")
