"""Has Helm roll a release back, without taking what the guard keeps or what others have adopted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .._model.manifest import Object, Ref, owner_of
from .._model.record import Key, Record
from .._plan.guard import Verdict
from .._plan.stored import stored_objects
from .operation import Operation
from .owners import restore_owners
from .protect import protecting
from .watch import watching


def return_to(operation: Operation, target: Record, verdicts: Sequence[Verdict], labels: Mapping[str, str]) -> None:
    cluster, key, revision = operation.cluster, operation.key, operation.history.next_revision
    # Helm marks all that the target holds as this release's, also what another release has adopted since.
    restored = cluster.live(stored_objects(target, cluster).items()).items()
    foreign = {ref: live for ref, live in restored if live and _is_adopted(operation, ref, live)}
    foreign.update((ref, live) for ref, live in operation.plan.existing.items() if owner_of(live) != key)
    completed = operation.revisions.completed_for_rollback(operation.history.records[-1], target)
    # The new revision takes its labels from the target.
    operation.revisions.label(target, {**labels, **operation.claim("pending-rollback", revision)})
    watched = watching(operation, revision, [*target.manifest, *target.hooks], stops=revision == operation.revision)
    try:
        with completed, protecting(operation.plan, verdicts, operation.cluster, operation.writer), watched:
            operation.commands.rollback(target.revision, target.server_side)
    finally:
        restore_owners(foreign, key, cluster, operation.writer)
        operation.reread()


def _is_adopted(operation: Operation, ref: Ref, live: Object) -> bool:
    """An object that this release has just handed over counts only once its new owner has deployed it."""
    owner = Key(*owner_of(live))
    if any(each.ref == ref and each.new_owner == owner for each in operation.verdicts):
        record = operation.run.store.reread(owner).current
        return bool(record and ref in stored_objects(record, operation.cluster))
    return owner not in (operation.key, ("", ""))
