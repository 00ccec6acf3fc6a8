"""Compares a release with its record and its live objects. Starts no process and changes nothing."""

from __future__ import annotations

from collections.abc import Sequence

from .._cluster.cluster import CRD, unless_forbidden
from .._drift.scan import Drift, Scanner
from .._helm.manifest import Ref, is_terminating, name_of, objects_of
from .._records.record import History, Record
from .capabilities import capabilities_digest
from .context import Context
from .decide import COMPARE, NONE, REPAIR, UPGRADE, Decision, State, decide
from .plan import Plan
from .release import Release


def observe(release: Release, history: History, context: Context) -> Plan:
    """Starts no process."""
    latest = history.latest
    state = State(latest.status, latest.revision, latest.stamp, history.needs_install) if latest else State()
    decision = decide(release.fingerprint, state, release.policy.manner.keep_history)
    capabilities = None
    if decision.action in (NONE, COMPARE) and history.current and release.content:
        capabilities = capabilities_digest(release.content, context.cluster)
        if capabilities and state.stamp and capabilities != state.stamp.capabilities:
            decision = Decision(COMPARE)
        reasons = _outdated(release, history.current, context)
        decision = Decision(UPGRADE, reasons) if reasons else decision
    return Plan(release, history, *decision, capabilities=capabilities)


def _outdated(release: Release, record: Record, context: Context) -> tuple[str, ...]:
    """What in the cluster calls for a new revision although the inputs are the same."""
    if release.policy.convert_legacy and removed_apis(record, context):
        return ("the stored manifest holds an API that the cluster no longer serves",)
    missing = _missing_crds(release, record, context) if release.policy.drift == "repair" else []
    return tuple(f"{drift}, and only the chart holds it" for drift in missing)


def removed_apis(record: Record, context: Context) -> list[str]:
    from .._legacy.convert import is_removed

    old = (item for item in objects_of(record.manifest) if is_removed(item, context.cluster))
    return [f"{item['kind']} {name_of(item)} ({item['apiVersion']})" for item in old]


def _missing_crds(release: Release, record: Record, context: Context) -> list[Drift]:
    def names() -> set[str] | None:
        with unless_forbidden():
            return {name_of(x) for x in context.cluster.select(CRD, metadata_only=True) if not is_terminating(x)}
        return None

    present = context.bench.once("crds", names) if record.applied_crds and release.policy.crds != "skip" else None
    missing = [] if present is None else [name for name in record.applied_crds if name not in present]
    refs = (Ref("apiextensions.k8s.io", CRD.name, "", name) for name in missing)
    return [Drift(ref, {}) for ref in refs if not any(waiver.covers(ref) for waiver in release.policy.waivers)]


def find_drift(plans: Sequence[Plan], context: Context) -> None:
    """For all releases at once, so that each kind is listed once for a namespace."""
    watched = {
        plan: plan.identified(objects_of(plan.history.deployed.manifest), context)
        for plan in plans
        if plan.history.deployed
        and plan.release.policy.drift != "ignore"
        and (plan.action == NONE or (plan.action == UPGRADE and context.bench.diff))
    }
    live = context.cluster.live(pair for pairs in watched.values() for pair in pairs)
    scanner = Scanner(context.cluster, live)
    for plan, pairs in watched.items():
        release, scanner.unsure = plan.release, []
        plan.drift = list(filter(None, (scanner.examine(*pair, release.policy.waivers) for pair in pairs)))
        if plan.action != NONE:
            continue
        for place in scanner.unsure:
            context.bench.warn(f"Release {release.key}: the server failed to tell whether there is drift in {place}.")
        if plan.drift and release.policy.drift == "repair":
            plan.action, plan.reasons = REPAIR, tuple(map(str, plan.drift))
            continue
        plan.drift += [x for x in _missing_crds(release, plan.history.records[-1], context) if x.ref not in live]
        for drift in plan.drift:
            advice = "Save what it holds" if drift.terminating else "drift: repair would restore it"
            context.bench.warn(f"Release {release.key} has drifted: {drift}. {advice}.")
        unseen = {ref.kind for ref, _ in pairs if ref.name and ref not in live}
        if unseen:
            context.bench.warn(
                f"Release {release.key}: drift is not checked for {', '.join(sorted(unseen))}: you may not read them, "
                "or the cluster does not serve their API."
            )
