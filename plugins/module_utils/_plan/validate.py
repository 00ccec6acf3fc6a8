"""Finds, before the first write, what would make Helm fail halfway or delete protected data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from .._base.errors import Warn
from .._helm.client import Helm
from .._helm.store import Store
from .._kube.cluster import CRD, NAMESPACE, Cluster, unless_forbidden
from .._model.manifest import Document, Object, Ref, dig, group_of, is_crd, name_of, objects_of
from .._model.record import Key
from .adoptions import find_existing, refused_adoptions
from .capabilities import asks_for
from .crds import served_by
from .decide import UPGRADE
from .deletions import find_deletions, warn_of_kept
from .guard import Verdict
from .passwords import regenerated_passwords
from .plan import Plan, ReleasePlan
from .protection import forbidden, loss, refusal
from .render import Renderer
from .rollback import refused_rollback


def validate(
    plan: ReleasePlan, plans: Plan, cluster: Cluster, store: Store, helm: Helm, warn: Warn
) -> tuple[ReleasePlan, list[str]]:
    """Returns the plan with what it deletes and takes over, and its problems with the cluster and the other plans."""
    earlier = [plans[need] for need in plan.release.needs]
    plan = replace(plan, verdicts=tuple(_verdicts(plan, plans, cluster, helm)))
    found = list(_lost_data(plan, warn))
    warn_of_kept(plan.key, plan.verdicts, warn)
    if plan.deploys:
        plan = replace(plan, existing=find_existing(plan, cluster))
        found += _missing_namespaces(plan, earlier, cluster)
        found += _unknown_kinds(plan, earlier, cluster)
        found += refused_adoptions(plan, plans, cluster, store)
        _warn_of_undone_rollback(plan, warn)
    elif target := plan.target:
        plan = replace(plan, existing=find_existing(plan, cluster))
        found += refused_rollback(plan, target, cluster, store, warn)
    return plan, found


def _warn_of_undone_rollback(plan: ReleasePlan, warn: Warn) -> None:
    latest, stamp = plan.history.current, plan.observed.stamp
    is_wanted = stamp and stamp.fingerprint == plan.release.fingerprint
    if latest and latest.rolled_back_to and not (latest.is_automatic_rollback or is_wanted):
        warn(
            f"Release {plan.key}: this upgrade undoes someone's rollback to revision {latest.rolled_back_to}. "
            "To keep that, give the playbook the chart and values of that revision."
        )


def _verdicts(plan: ReleasePlan, plans: Plan, cluster: Cluster, helm: Helm) -> list[Verdict]:
    deletions, inputs = find_deletions(plan, plans, cluster), plan.release.inputs
    if not (plan.rendered and inputs):
        return deletions

    def render_again() -> list[Document]:
        renderer = Renderer(plan.release, inputs, cluster, helm, lambda _warning: None)
        return renderer.render(plan.history, plan.action == UPGRADE).documents

    return [*deletions, *regenerated_passwords(plan, deletions, plans, render_again, cluster)]


def _lost_data(plan: ReleasePlan, warn: Warn) -> Iterator[str]:
    if lost := forbidden(plan.verdicts, plan.release):
        yield refusal(lost, plan.release)
    elif allowed := [loss(each) for each in plan.verdicts if each.protected]:
        warn(f"Release {plan.key} loses data. The plan is to {'; '.join(dict.fromkeys(allowed))}.")


def gains_an_api(plan: ReleasePlan, plans: Plan) -> bool:
    """Says whether a release that it needs brings an API that its chart asks for."""
    needs = (plans[need] for need in plan.release.needs if need in plans)
    changes = [each for need in needs for each in need.crd_changes if is_crd(each.after)]
    coming = {version for each in changes for version, _ in served_by(each.after) - served_by(each.before or {})}
    return bool(coming and plan.release.inputs and asks_for(plan.release.inputs, coming))


def _missing_namespaces(plan: ReleasePlan, earlier: list[ReleasePlan], cluster: Cluster) -> Iterator[str]:
    own = plan.key.namespace
    hooks = objects_of(plan.rendered.hooks(plan.action)) if plan.rendered else []
    coming = {each.key.namespace for each in (plan, *earlier) if each.release.policy.create_namespace}
    coming |= {name for each in earlier for name in _declared(each.objects)}
    # The chart's Namespace comes too late for the release's own record.
    coming |= _declared([*plan.objects, *hooks]) - {own}
    used = {own, *(ref.namespace for ref, _ in cluster.identify(plan.objects, plan.key.namespace))}
    for namespace in sorted(used - coming - {""}):
        with unless_forbidden():
            if cluster.get(NAMESPACE, "", namespace) is None:
                advice = (
                    "set create_namespace: true" if namespace == own else "list the release that creates it in needs"
                )
                yield f'Namespace "{namespace}" does not exist. Create it, or {advice}.'


def _declared(objects: list[Object]) -> set[str]:
    return {name_of(item) for item in objects if item.get("kind") == NAMESPACE.name}


def _unknown_kinds(plan: ReleasePlan, earlier: list[ReleasePlan], cluster: Cluster) -> Iterator[str]:
    if plan.rendered is None:
        return
    hooks = [] if plan.release.policy.helm.disable_hooks else objects_of(plan.rendered.hooks(plan.action))
    unserved = [item for item in (*plan.objects, *hooks) if not cluster.kind_of(item)]
    if not unserved or any(each.deferred for each in earlier):
        return
    crds = (change.after for each in (plan, *earlier) for change in each.crd_changes if is_crd(change.after))
    coming = {kind for crd in crds for kind in served_by(crd)}
    # An operator may define kinds once it runs. A release that waits for such a CRD vouches for its group.
    conditions = (condition for each in earlier for condition in each.release.policy.wait_for)
    awaited = {
        each.name.partition(".")[2] for each in conditions if each.kind.lower() in (CRD.name.lower(), CRD.plural)
    }
    for item in unserved:
        api_version, kind = item.get("apiVersion"), item.get("kind")
        if not (api_version and kind):
            yield f'Object "{name_of(item)}" has no apiVersion or no kind. Correct its template.'
        elif (api_version, kind) not in coming and group_of(item) not in awaited:
            yield (
                f"Neither the cluster nor an earlier release provides {kind} in {api_version}. "
                "Install its CRD, or name the release that brings it in needs."
            )


def double_claims(plans: Plan, judged: Plan, cluster: Cluster) -> Iterator[str]:
    """Names each object that two of the `plans` hold, if one of the two is among the `judged`."""
    if len(plans) == 1 or not any(plan.deploys for plan in judged.values()):
        return
    crds = (change.after for plan in plans.values() for change in plan.crd_changes)
    unscoped = {(dig(c, "spec", "group"), dig(c, "spec", "names", "kind")) for c in crds if _is_cluster_scoped(c)}
    claims: dict[Ref, Key] = {}
    for plan in plans.values():
        for found, item in cluster.identify(plan.objects, plan.key.namespace):
            ref = found._replace(namespace="") if (found.group, found.kind) in unscoped else found
            first = claims.setdefault(ref, plan.key)
            if first != plan.key and (first in judged or plan.key in judged) and ref.name and not is_crd(item):
                yield f"Releases {first} and {plan.key} both claim {ref}. Rename it in one, or turn it off."


def _is_cluster_scoped(crd: Object) -> bool:
    return bool(dig(crd, "spec", "scope") == "Cluster")
