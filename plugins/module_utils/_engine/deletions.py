"""Works out what a plan deletes, and what it takes over from other releases."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from http import HTTPStatus

from .._cluster.api import ApiFailure
from .._helm.manifest import Object, Ref, in_namespace, objects_of, owned_by, owner_of
from .._records import mend, stamp
from .._records.record import Key, Record
from .context import Context
from .decide import INSTALL, UNINSTALL
from .guard import Cause, Leaving, Neighbours, Verdict, examine, is_volume
from .plan import Plan
from .release import Release

Plans = Mapping[Release, Plan]


def stored_objects(record: Record, context: Context) -> dict[Ref, Object]:
    """Returns them under the APIs that the cluster serves today."""
    served = (mend.served(item, context.cluster) for item in objects_of(record.manifest))
    return {context.cluster.ref(item, record.key.namespace): item for item in served if item}


def neighbours_of(plan: Plan, plans: Plans, context: Context) -> Neighbours:
    holders = {ref: each.release.key for each in plans.values() for ref, _ in each.identified(each.objects, context)}
    earlier = (plans[need] for need in plan.release.needs if need in plans)
    namespaces = {*(ref.namespace for ref in holders), *(each.key.namespace for each in plans if each.content)}
    return Neighbours(
        holders,
        frozenset(each.release.key for each in earlier if each.action == UNINSTALL),
        frozenset(namespaces),
        plan.release.has_unselected_siblings or any(each.deferred for each in plans.values()),
    )


def find_deletions(plan: Plan, plans: Plans, context: Context) -> list[Verdict]:
    history = plan.history
    if plan.deferred or not history.current or not (plan.deploys or plan.action == UNINSTALL):
        return []
    causes = dict.fromkeys(history.standing, Cause.CLEAN_UP)
    if plan.action == UNINSTALL:
        causes[history.current] = Cause.UNINSTALL
    elif plan.action != INSTALL:
        causes[history.deployed or history.current] = Cause.UPGRADE
    wanted = dict(plan.identified(plan.objects, context))
    leaving = [
        Leaving(ref, item, causes[record])
        for record in sorted(causes, key=lambda each: causes[each] != Cause.CLEAN_UP)  # the last for an object counts
        for ref, item in stored_objects(record, context).items()
        if ref not in wanted
    ]
    return examine(leaving, plan.release.key, neighbours_of(plan, plans, context), context.cluster) if leaving else []


def plan_deletions(plan: Plan, plans: Plans, context: Context) -> Iterator[str]:
    """Sets the plan's verdicts, and yields the problems."""
    plan.verdicts = find_deletions(plan, plans, context)
    data = ", ".join(str(each.ref) for each in plan.verdicts if not each.stays and is_volume(each.ref))
    if data and plan.release.policy.protect_data:
        yield (
            f"It would delete {data}, and protect_data is set. To keep one, annotate it with "
            "helm.sh/resource-policy=keep. To let it go, run once without protect_data."
        )
    elif data:
        context.bench.warn(f"Release {plan.release.key} deletes data: {data}. protect_data: true would refuse that.")
    warn_of_kept(plan.release.key, plan.verdicts, context)


def warn_of_kept(key: Key, verdicts: list[Verdict], context: Context) -> None:
    for each in verdicts:
        if each.why:
            context.bench.warn(f"Release {key}: {each.ref} is not deleted, since {each.why}.")


def plan_adoptions(plan: Plan, plans: Plans, context: Context) -> Iterator[str]:
    """Sets the objects that the plan takes over, and yields the problems."""
    base = plan.history.deployed
    own = dict(plan.identified(objects_of(base.manifest), context)) if base else {}
    new = {ref: item for ref, item in plan.identified(plan.objects, context) if ref not in own}
    plan.existing = {ref: live for ref, live in context.cluster.live(new.items()).items() if live}
    for ref, live in plan.existing.items():
        namespace, name = owner_of(live)
        if (namespace, name) == plan.release.key:
            continue
        if plan.release.policy.manner.take_ownership or _gives_up(Key(namespace, name), ref, plan, plans, context):
            yield from _immutable_change(ref, new[ref], plan.release.key, context)
        else:
            whose = f"belongs to release {namespace}/{name}" if name else "belongs to no release"
            yield f"{ref} exists and {whose}. Rename it in the chart, remove it, or set take_ownership."


def _gives_up(owner: Key, ref: Ref, plan: Plan, plans: Plans, context: Context) -> bool:
    """Says whether `owner` no longer wants the object, and is a release that this one needs or is split from."""
    giver = next((each for each in plans.values() if each.release.key == owner), None)
    umbrella = plan.release.marks.get(stamp.UMBRELLA) if owner.namespace == plan.release.key.namespace else None
    if giver:
        related = giver.release in plan.release.needs or umbrella == giver.release.marks.get(stamp.UMBRELLA, "")
        return related and ref not in dict(giver.identified(giver.objects, context))
    record = context.store.history(owner).current if umbrella else None
    return bool(record and record.labels.get(stamp.UMBRELLA) == umbrella and ref not in stored_objects(record, context))


def _immutable_change(ref: Ref, item: Object, key: Key, context: Context) -> Iterator[str]:
    try:
        context.cluster.apply(in_namespace(owned_by(item, *key), ref.namespace), dry_run=True)
    except ApiFailure as error:
        if error.status == HTTPStatus.UNPROCESSABLE_ENTITY:
            yield f"{ref} cannot be taken over in place: {error}. Give it a new name, or delete it first."
