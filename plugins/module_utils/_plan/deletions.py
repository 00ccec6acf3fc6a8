"""Works out which objects leave a release and why, and asks the guard about them."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping

from .._base.errors import Warn
from .._kube.cluster import Cluster
from .._model.drift_rules import REPLICAS
from .._model.manifest import Document, Object, Ref, objects_of, owner_of
from .._model.record import Key, Record
from .._model.references import references
from .claims import claims_lost_by_scaling, is_stateful_set, ordinal_of, stranded_claims
from .decide import REPAIR, ROLLBACK, UNINSTALL, UPGRADE
from .examination import examine, examine_hooks
from .guard import Afterwards, Cause, Fate, Leaving, Verdict
from .plan import Plan, ReleasePlan
from .stored import stored_objects

_CAUSES = {UPGRADE: Cause.UPGRADE, UNINSTALL: Cause.UNINSTALL, ROLLBACK: Cause.ROLLBACK}


def find_deletions(
    plan: ReleasePlan, plans: Plan, cluster: Cluster, planned: Container[Ref] | None = None
) -> list[Verdict]:
    """Returns the verdicts on all that the plan's action deletes or leaves. With `planned`, nothing else may leave."""
    if plan.deferred:
        return []
    verdicts = examine_hooks(objects_of(plan.hooks), plan.key, cluster)
    if plan.action == REPAIR:
        scaled = {each.ref: each.wanted for each in plan.drift if REPLICAS in each.fields and not each.obstacle}
        return [*verdicts, *claims_lost_by_scaling(scaled, scaled, False, cluster)]
    if not (plan.deploys or plan.action in _CAUSES):
        return verdicts
    if plan.base and (leaving := _leaving(plan, plan.base, cluster)):
        hooks = [] if plan.action == UNINSTALL else plan.all_hooks
        after = _afterwards(plan, plan.objects, hooks, leaving, plans, cluster)
        examined = examine(leaving, plan.key, after, cluster, planned)
        verdicts += [*examined, *stranded_claims(examined, plan.key, after, cluster)]
    if plan.rendered:
        written = [each for each in plan.rendered.manifest if not each.hooks]
    else:
        written = plan.target.applied_manifest if plan.target else []
    return [*verdicts, *lost_by_scaling(plan, written, plan.base, cluster)]


def lost_by_scaling(plan: ReleasePlan, written: list[Document], base: Record | None, cluster: Cluster) -> list[Verdict]:
    """Returns the claims that go when Helm writes these documents over those of `base`."""
    wanted, old = (
        dict(cluster.identify(objects_of(each), plan.key.namespace))
        for each in (written, base.applied_manifest if base else ())
    )
    return list(claims_lost_by_scaling(wanted, old, plan.release.policy.helm.force, cluster))


def deletions_after_failure(
    plan: ReleasePlan, plans: Plan, failed: Record, target: Record, cluster: Cluster
) -> list[Verdict]:
    """Returns the verdicts on the objects that the release holds after the `failed` upgrade, but `target` lacks."""
    wanted, made = stored_objects(target, cluster), stored_objects(failed, cluster)
    earlier = stored_objects(plan.history.last_applied, cluster) if plan.history.last_applied else {}

    def cause(ref: Ref) -> Cause:
        if ref not in made:
            return Cause.CLEAN_UP
        if ref in plan.existing and owner_of(plan.existing[ref]) != plan.key:
            return Cause.UNDO_ADOPTED
        return Cause.UNDO_EXISTING if ref in plan.existing or ref in earlier else Cause.UNDO

    leaving = [Leaving(ref, item, cause(ref)) for ref, item in {**earlier, **made}.items() if ref not in wanted]
    return examine(leaving, plan.key, _afterwards(plan, wanted.values(), (), leaving, plans, cluster), cluster)


def warn_of_kept(key: Key, verdicts: Iterable[Verdict], warn: Warn) -> None:
    for each in verdicts:
        if each.fate == Fate.STAYS and each.why:
            warn(f"Release {key}: {each.ref} is not deleted, since {each.why}.")


def _leaving(plan: ReleasePlan, base: Record, cluster: Cluster) -> list[Leaving]:
    """Helm looks at `base` alone, and an install at no earlier revision at all."""
    wanted = dict(cluster.identify(plan.objects, plan.key.namespace))
    records = [(each, Cause.CLEAN_UP) for each in plan.history.possibly_live]
    if plan.action in _CAUSES:
        records.append((base, _CAUSES[plan.action]))
    found = {ref: Leaving(ref, x, cause) for each, cause in records for ref, x in stored_objects(each, cluster).items()}
    return [each for ref, each in found.items() if ref not in wanted]


def _afterwards(
    plan: ReleasePlan,
    objects: Iterable[Object],
    hooks: Iterable[Document],
    leaving: list[Leaving],
    plans: Plan,
    cluster: Cluster,
) -> Afterwards:
    """`objects` and `hooks` are those of the revision that the release goes to."""
    held = {key: cluster.identify(each.objects, key.namespace) for key, each in plans.items()}
    holders = {ref: key for key, pairs in held.items() for ref, _ in pairs}
    own = cluster.identify([*objects, *objects_of(hooks)], plan.key.namespace)
    # Whoever writes state: absent asks for the removal, whatever else refers to the release's objects.
    is_asked_for = plan.action == UNINSTALL and not plan.release.pruned
    using = [] if is_asked_for else [*own, *(pair for key in held if key != plan.key for pair in held[key])]
    after_deletions = {f"post-{plan.action}"}
    early = (each for each in hooks if each.hooks & {f"pre-{plan.action}", *after_deletions} != after_deletions)
    present = (key.namespace for key, each in plans.items() if each.release.inputs)
    return Afterwards(
        holders=holders,
        users=_users(using, leaving),
        hooks=frozenset(dict(cluster.identify(objects_of(early), plan.key.namespace))),
        gone_before=frozenset(need for need in plan.release.needs if plans[need].action == UNINSTALL),
        namespaces=frozenset({*(ref.namespace for ref in holders), *present}),
        incomplete=plan.release.has_unselected_siblings or any(each.deferred for each in plans.values()),
    )


def _users(objects: list[tuple[Ref, Object]], leaving: list[Leaving]) -> Mapping[Ref, Ref]:
    users = {used: ref for ref, item in objects for used in references(item, ref.namespace)}
    for ref, item in objects:
        if is_stateful_set(ref):
            users.update((each.ref, ref) for each in leaving if ordinal_of(each.ref, ref, item) is not None)
    # What stays for that reason needs its own in turn, as a claim needs its volume.
    stored = {each.ref: each.stored for each in leaving}
    while staying := [ref for ref in stored if ref in users]:
        for ref in staying:
            for used in references(stored.pop(ref), ref.namespace):
                users.setdefault(used, ref)
    return users
