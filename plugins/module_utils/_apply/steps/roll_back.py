"""Has Helm roll a release back, without taking what the guard keeps or what others have adopted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..._change.changes import RollBack
from ..._deletion.guard import Verdict
from ..._health.watch import watching
from ..._kube.cluster import Cluster
from ..._legacy.stored import stored_objects
from ..._model import stamp
from ..._model.manifest import Document, Object, Ref, objects_of, owner_of
from ..._model.record import Key, Record
from ..._plan.plan import ReleasePlan
from ..context import Run, Tools
from ..mend_lists import mending_lists
from ..overrule import overruling_helm
from ..owners import restore_owners
from ..protect import deleting_only, protecting_shared_objects
from .clear_failed import clear_overlooked


def roll_back(
    plan: ReleasePlan, target: Record, verdicts: Sequence[Verdict], prunes: bool, tools: Tools, run: Run
) -> None:
    """`plan` is that of a rollback, or that of the deployment which has just failed. Helm `prunes` old revisions."""
    cluster, revisions = tools.cluster, tools.revisions
    revision, is_asked_for = revisions.history.next_revision, isinstance(plan.change, RollBack)
    wanted = stored_objects(target, cluster)
    # The latest revision may have failed before it reached the cluster.
    *earlier, base = (stored_objects(each, cluster) for each in revisions.history.possibly_live)
    clear_overlooked(earlier, base, wanted, cluster, tools.writer)
    foreign = _of_other_owners(wanted, plan, run)
    # The new revision takes its labels from the target, which must not gain or lose its own good name by that.
    labels = {stamp.UNPROVEN: f"{target.revision}.{revision}" if target.unproven else str(revision)}
    if is_asked_for:
        labels[stamp.ASKED_FOR] = str(revision)
    revisions.label(target, {**labels, **revisions.claim("pending-rollback", revision)})
    lent = _lacking(revisions.latest, target, cluster)
    try:
        with (
            deleting_only(verdicts, revisions.latest, objects_of(target.manifest), tools, lent),
            protecting_shared_objects(plan.change, cluster, tools.writer),
            watching(tools.monitor, revision, [*target.manifest, *target.hooks], run.warn, is_asked_for) as watch,
            mending_lists(target.manifest, tools) as mend,
            overruling_helm("rollback", f"Rollback to {target.revision}", watch, tools, is_asked_for) as stop,
        ):
            tools.commands.rollback(target.revision, target.server_side, prunes, [*mend, *watch, *stop])
    finally:
        restore_owners(foreign, plan.key, cluster, tools.writer)
        revisions.reread()


def _lacking(latest: Record, target: Record, cluster: Cluster) -> list[Document]:
    """Helm 3 cannot roll back an object that the latest revision lacks, so these are lent to it."""
    namespace = latest.key.namespace
    known = cluster.by_ref(latest.manifest, namespace)
    return [x.holding(item for item in x.objects if cluster.ref(item, namespace) not in known) for x in target.manifest]


def _of_other_owners(wanted: Mapping[Ref, Object], plan: ReleasePlan, run: Run) -> dict[Ref, Object]:
    """Helm marks all that the target holds as this release's, also what another release has adopted since."""
    restored = run.cluster.live(wanted.items()).items()
    adopted = {ref: live for ref, live in restored if live and _is_adopted(ref, live, plan, run)}
    return {**adopted, **{ref: live for ref, live in plan.existing.items() if owner_of(live) != plan.key}}


def _is_adopted(ref: Ref, live: Object, plan: ReleasePlan, run: Run) -> bool:
    """An object that this release has just handed over counts only once its new owner has deployed it."""
    owner = Key(*owner_of(live))
    if any(each.ref == ref and each.new_owner == owner for each in plan.verdicts):
        record = run.store.reread(owner).current
        return bool(record and ref in stored_objects(record, run.cluster))
    return owner not in (plan.key, ("", ""))
