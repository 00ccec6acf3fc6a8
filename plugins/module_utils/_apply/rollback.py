"""Has Helm roll a release back, without taking what the guard keeps or what others have adopted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .._kube.cluster import Cluster
from .._model import stamp
from .._model.manifest import Document, Object, Ref, objects_of, owner_of
from .._model.record import Key, Record
from .._plan.guard import Verdict
from .._plan.stored import stored_objects
from .mend_lists import mending_lists
from .operation import Operation
from .owners import restore_owners
from .protect import deleting_only, protecting_shared_objects
from .stale_fields import dropped_fields, remove_fields
from .watch import watching


def return_to(operation: Operation, target: Record, verdicts: Sequence[Verdict], labels: Mapping[str, str]) -> None:
    cluster, key, revision = operation.cluster, operation.key, operation.history.next_revision
    _clear_unfinished(operation, target)
    # Helm marks all that the target holds as this release's, also what another release has adopted since.
    restored = cluster.live(stored_objects(target, cluster).items()).items()
    foreign = {ref: live for ref, live in restored if live and _is_adopted(operation, ref, live)}
    foreign.update((ref, live) for ref, live in operation.plan.existing.items() if owner_of(live) != key)
    # The new revision takes its labels from the target, which must not gain or lose its own good name by that.
    unproven = f"{target.revision}.{revision}" if target.unproven else str(revision)
    claim = operation.claim("pending-rollback", revision)
    operation.revisions.label(target, {**labels, **claim, stamp.UNPROVEN: unproven})
    latest = operation.history.records[-1]
    guarded = deleting_only(verdicts, latest, objects_of(target.manifest), operation, _lacking(latest, target, cluster))
    watched = watching(operation, revision, [*target.manifest, *target.hooks], stops=revision == operation.revision)
    try:
        with guarded, protecting_shared_objects(operation), watched, mending_lists(operation, target.manifest):
            operation.commands.rollback(target.revision, target.server_side)
    finally:
        restore_owners(foreign, key, cluster, operation.writer)
        operation.reread()


def _clear_unfinished(operation: Operation, target: Record) -> None:
    """Helm compares only with the latest revision, which may have failed before it reached the cluster."""
    cluster = operation.cluster
    wanted = stored_objects(target, cluster)
    *earlier, latest = (stored_objects(each, cluster) for each in operation.history.possibly_live)
    for objects in earlier:
        stale = {ref: dropped_fields(x, wanted[ref], latest.get(ref)) for ref, x in objects.items() if ref in wanted}
        remove_fields(stale, wanted, cluster, operation.writer)


def _lacking(latest: Record, target: Record, cluster: Cluster) -> list[Document]:
    """Helm 3 cannot roll back an object that the latest revision lacks, so these are lent to it."""
    namespace = latest.key.namespace
    known = dict(cluster.identify(objects_of(latest.manifest), namespace))
    return [x.holding(item for item in x.objects if cluster.ref(item, namespace) not in known) for x in target.manifest]


def _is_adopted(operation: Operation, ref: Ref, live: Object) -> bool:
    """An object that this release has just handed over counts only once its new owner has deployed it."""
    owner = Key(*owner_of(live))
    if any(each.ref == ref and each.new_owner == owner for each in operation.verdicts):
        record = operation.run.store.reread(owner).current
        return bool(record and ref in stored_objects(record, operation.cluster))
    return owner not in (operation.key, ("", ""))
