"""Returns to the last good revision. Helm's --atomic would uninstall a failed first install, volumes and all."""

from __future__ import annotations

from ..._model.manifest import Object, Ref, is_crd, owner_of
from ..._model.record import Key, Record
from ..._plan.crds import CrdUpdate
from ..._plan.stored import stored_objects
from ..operation import Operation
from ..owners import restore_owners
from ..protect import protecting
from .clean_up import deletions_after_failure


def roll_back(operation: Operation) -> None:
    history, good = operation.history, operation.last_good
    if history.position[0] != operation.revision:  # Helm made no revision
        return
    target = next((record for record in history.records if good and record.revision == good.revision), None)
    if target is None:
        note = "There is no good revision to return to. The release's objects and volumes stay for the next run."
    elif obstacle := _obstacle(operation, target):
        note = f"It was not rolled back, since {obstacle}."
    else:
        _return_to(operation, target)
        note = f"It was rolled back to revision {target.revision}."
    operation.notes.append(note)


def _return_to(operation: Operation, target: Record) -> None:
    cluster, key = operation.cluster, operation.key
    verdicts = deletions_after_failure(operation, target)
    # Helm marks all that the target holds as this release's, also what another release has adopted since.
    restored = cluster.live(stored_objects(target, cluster).items()).items()
    foreign = {ref: live for ref, live in restored if live and _is_adopted(operation, ref, live)}
    foreign.update((ref, live) for ref, live in operation.plan.existing.items() if owner_of(live) != key)
    completed = operation.revisions.completed_for_rollback(operation.history.records[-1], target)
    # The new revision takes its labels from the target.
    operation.revisions.label(target, operation.claim("pending-rollback", operation.history.next_revision))
    try:
        with completed, protecting(operation.plan, verdicts, operation.cluster, operation.writer):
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


def _obstacle(operation: Operation, target: Record) -> str | None:
    """Helm would put a CRD back as the target has it, whatever resources or other releases need."""
    run = operation.run
    update = CrdUpdate(operation.plan.release, operation.history, run.cluster, run.store, run.warn)
    stored = {ref: item for ref, item in stored_objects(target, run.cluster).items() if is_crd(item)}
    for ref, live in run.cluster.live(stored.items()).items():
        held = update.merge(stored[ref], live)[1] if live else None
        if held:
            return f"revision {target.revision} would take {', '.join(held.kept)} from {ref}, and {held.reason}"
    return None
