"""What would make Helm fail halfway, found for the whole stack before the first write."""

from __future__ import annotations

from collections.abc import Iterator

from .._cluster.cluster import CRD, NAMESPACE, unless_forbidden
from .._errors import Failure, combined
from .._helm.manifest import Object, Ref, dig, group_of, is_crd, name_of, objects_of
from .._records.record import Key
from .._system.workbench import in_parallel
from .capabilities import asks_for
from .context import Context
from .decide import NONE, UPGRADE
from .definitions import served_by
from .deletions import Plans, plan_adoptions, plan_deletions
from .plan import Plan
from .rehearse import NEW_CAPABILITIES, rehearse


def check_stack(plans: Plans, parallel: int, context: Context) -> None:
    """Completes the plans of the releases that may change. Fails with every problem that it finds."""
    found: list[str] = []

    def complete(plan: Plan) -> None:
        try:
            rehearse(plan, context, any(plans[need].action != NONE for need in plan.release.needs))
        except Exception as error:
            found.append(f"Release {plan.release.key}: {plan.describe(error)}")

    in_parallel(complete, [plan for plan in plans.values() if plan.action != NONE], parallel)
    waiting = [plan for plan in plans.values() if plan.action == NONE and _gains_an_api(plan, plans)]
    for plan in waiting:
        plan.action, plan.reasons = UPGRADE, (NEW_CAPABILITIES,)
    in_parallel(complete, waiting, parallel)
    for plan in plans.values():
        found += problems_of(plan, plans, context)
    if len(plans) > 1 and any(plan.deploys for plan in plans.values()):
        found += _double_claims(plans, context)
    if found:
        raise combined(sorted(found))


def problems_of(plan: Plan, plans: Plans, context: Context) -> list[str]:
    """Checks one plan against the cluster and the other plans, and sets what it deletes and takes over."""
    earlier = [plans[need] for need in plan.release.needs if need in plans]
    found = list(plan_deletions(plan, plans, context))
    if plan.deploys:
        found += _missing_namespaces(plan, earlier, context)
        found += _unknown_kinds(plan, earlier, context)
        found += plan_adoptions(plan, plans, context)
    return [f"Release {plan.release.key}: {plan.describe(Failure(problem))}" for problem in found]


def _gains_an_api(plan: Plan, plans: Plans) -> bool:
    """Says whether a release that it needs brings an API that its chart asks for."""
    changes = [each for need in plan.release.needs for each in plans[need].crd_changes if is_crd(each.after)]
    coming = {version for each in changes for version, _ in served_by(each.after) - served_by(each.before or {})}
    return bool(coming and plan.release.content and asks_for(plan.release.content, coming))


def _missing_namespaces(plan: Plan, earlier: list[Plan], context: Context) -> Iterator[str]:
    own = plan.release.key.namespace
    hooks = objects_of(plan.rendition.hooks(plan.action)) if plan.rendition else []
    coming = {each.release.key.namespace for each in (plan, *earlier) if each.release.policy.create_namespace}
    coming |= {name for each in earlier for name in _declared(each.objects)}
    # The chart's Namespace comes too late for the release's own record.
    coming |= _declared([*plan.objects, *hooks]) - {own}
    used = {own, *(ref.namespace for ref, _ in plan.identified(plan.objects, context))}
    for namespace in sorted(used - coming - {""}):
        with unless_forbidden():
            if context.cluster.get(NAMESPACE, "", namespace) is None:
                advice = "set create_namespace: true" if namespace == own else "point the chart's values at another"
                yield f'Namespace "{namespace}" does not exist. Create it, or {advice}.'


def _declared(objects: list[Object]) -> set[str]:
    return {name_of(item) for item in objects if item.get("kind") == NAMESPACE.name}


def _unknown_kinds(plan: Plan, earlier: list[Plan], context: Context) -> Iterator[str]:
    if plan.rendition is None:
        return
    hooks = [] if plan.release.policy.manner.disable_hooks else objects_of(plan.rendition.hooks(plan.action))
    unserved = [item for item in (*plan.objects, *hooks) if not context.cluster.kind_of(item)]
    if not unserved or any(each.deferred for each in earlier):
        return
    crds = (change.after for each in (plan, *earlier) for change in each.crd_changes if is_crd(change.after))
    coming = {kind for crd in crds for kind in served_by(crd)}
    # An operator may define kinds once it runs. A release that waits for such a CRD vouches for its group.
    gates = (gate for each in earlier for gate in each.release.policy.gates)
    awaited = {gate.name.partition(".")[2] for gate in gates if gate.kind.lower() in (CRD.name.lower(), CRD.plural)}
    for item in unserved:
        api_version, kind = item.get("apiVersion"), item.get("kind")
        if not (api_version and kind):
            yield f'Object "{name_of(item)}" has no apiVersion or no kind. Correct its template.'
        elif (api_version, kind) not in coming and group_of(item) not in awaited:
            yield (
                f"Neither the cluster nor an earlier release provides {kind} in {api_version}. "
                "Install its CRD, or name the release that brings it in needs."
            )


def _double_claims(plans: Plans, context: Context) -> Iterator[str]:
    crds = (change.after for plan in plans.values() for change in plan.crd_changes)
    unscoped = {(dig(c, "spec", "group"), dig(c, "spec", "names", "kind")) for c in crds if _is_cluster_scoped(c)}
    claims: dict[Ref, Key] = {}
    for plan in plans.values():
        for found, item in plan.identified(plan.objects, context):
            ref = found._replace(namespace="") if (found.group, found.kind) in unscoped else found
            first = claims.setdefault(ref, plan.release.key)
            if first != plan.release.key and ref.name and not is_crd(item):
                yield f"Releases {first} and {plan.release.key} both claim {ref}. Rename it in one, or turn it off."


def _is_cluster_scoped(crd: Object) -> bool:
    return bool(dig(crd, "spec", "scope") == "Cluster")
