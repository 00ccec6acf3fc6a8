"""Has Helm roll a release back, without taking what the guard keeps or what others have adopted."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from ..._base.errors import Failure
from ..._change.changes import RollBack
from ..._change.decide import ROLLBACK
from ..._deletion.guard import Verdict
from ..._health.watch import watching
from ..._kube.cluster import Cluster
from ..._legacy.stored import stored_objects
from ..._model import stamp
from ..._model.manifest import Document, Object, Ref, objects_of, owner_of
from ..._model.record import Key
from ..._model.run_note import stray_labels
from ..._plan.plan import ReleasePlan
from ..._plan.refusals import Validation
from ..._plan.rollback import settled_claims
from ..._render.controller_fields import with_controller_values
from ..context import Run, Tools
from ..mend_lists import mending_lists
from ..overrule import overruling_helm
from ..owners import restore_owners
from ..protect import deleting_only, protecting_shared_objects
from .clear_failed import clear_overlooked


def roll_back(
    plan: ReleasePlan,
    back: RollBack,
    verdicts: Sequence[Verdict],
    validation: Validation,
    prunes: bool,
    tools: Tools,
    run: Run,
) -> None:
    """`plan` is that of a rollback, or that of the deployment which has just failed. Helm `prunes` old revisions."""
    target, namespace = back.target, plan.key.namespace
    cluster, revisions = tools.cluster, tools.revisions
    revision = revisions.history.next_revision
    is_asked_for = isinstance(plan.change, RollBack) and not plan.release.returns_unasked
    wanted = stored_objects(target, cluster)
    # The latest revision may have failed before it reached the cluster.
    *earlier, base = (stored_objects(each, cluster) for each in revisions.history.possibly_live)
    clear_overlooked(earlier, base, wanted, cluster, tools.writer)
    foreign = _of_other_owners(wanted, plan, run)
    # The new revision takes its labels from the target, which must not gain or lose its own good name by that.
    labels = {stamp.UNPROVEN: f"{target.revision}.{revision}" if target.unproven else str(revision)}
    if is_asked_for:
        labels[stamp.ASKED_FOR] = str(revision)
    note = tools.recorder.labels(back, revisions.history, ROLLBACK, target.chart_label, target.revision)
    strays = dict.fromkeys(stray_labels(target))  # a killed run may have left its own note for this very revision
    revisions.label(target, {**strays, **labels, **revisions.claim("pending-rollback", revision), **note})
    # Helm learns nothing of an object that the server refuses, and gets each claim as the cluster has settled it.
    sent = _only(back.written, lambda ref: ref not in validation.refused, namespace, cluster)
    settled = settled_claims(target, revisions.latest, cluster)
    claims = _only(sent, lambda ref: ref in settled, namespace, cluster)
    claims, _ = with_controller_values(claims, settled, namespace, cluster)
    # Helm 3 cannot roll back an object that the latest revision lacks, so these are lent to it.
    known = cluster.by_ref(revisions.latest.manifest, namespace)
    lent = _only(sent, lambda ref: ref not in known, namespace, cluster)
    try:
        with (
            deleting_only(verdicts, revisions.latest, objects_of(sent), tools, lent),
            revisions.edited_for_helm(
                revisions.history.find(target.revision) or target, {*settled, *validation.refused}, claims
            ),
            protecting_shared_objects(plan.change, cluster, tools.writer),
            watching(tools.monitor, revision, [*target.manifest, *target.hooks], run.warn, is_asked_for) as watch,
            mending_lists(target.manifest, tools) as mend,
            overruling_helm("rollback", f"Rollback to {target.revision}", watch, tools, is_asked_for) as stop,
        ):
            server_side = back.server_side and not validation.client_side
            tools.commands.rollback(target.revision, server_side, prunes, [*mend, *watch, *stop])
    finally:
        restore_owners(foreign, plan.key, cluster, tools.writer)
        if lender := revisions.reread().find(target.revision):
            with suppress(Failure):  # the note is not true of the target, so it does no harm there
                revisions.label(lender, dict.fromkeys(note))


def _only(
    documents: Sequence[Document], wanted: Callable[[Ref], bool], namespace: str, cluster: Cluster
) -> list[Document]:
    chosen = (x.holding(item for item in x.objects if wanted(cluster.ref(item, namespace))) for x in documents)
    return [each for each in chosen if each.objects]


def _of_other_owners(wanted: Mapping[Ref, Object], plan: ReleasePlan, run: Run) -> dict[Ref, Object]:
    """Helm marks all that the target holds as this release's, also what another release has adopted since."""
    if plan.release.undoing:  # its plan has shown that any such object is one that the release only gave away
        return {}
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
