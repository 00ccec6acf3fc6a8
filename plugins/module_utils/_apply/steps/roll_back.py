"""Returns to the last good revision. Helm's --atomic would uninstall a failed first install, volumes and all."""

from __future__ import annotations

from ..._model.manifest import is_crd
from ..._model.record import Record
from ..._plan.crds import CrdUpdate
from ..._plan.deletions import neighbours_of, warn_of_kept
from ..._plan.guard import Cause, Leaving, Verdict, examine, is_volume, may_hold_data
from ..._plan.stored import stored_objects
from ..operation import Operation
from ..protect import protecting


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
    verdicts = _verdicts(operation, target)
    warn_of_kept(operation.key, verdicts, operation.run.warn)
    operation.deleted += [each for each in verdicts if not each.stays]
    operation.revisions.complete_for_rollback(operation.history.records[-1], target)
    # The new revision takes its labels from the target.
    operation.revisions.label(target, operation.claim("pending-rollback", operation.history.next_revision))
    try:
        with protecting(operation.plan, verdicts, operation.cluster, operation.writer):
            operation.commands.rollback(target.revision, target.server_side)
    finally:
        operation.reread()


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


def _verdicts(operation: Operation, target: Record) -> list[Verdict]:
    """A rollback removes only what this run made, and no volume. Beside a volume, the Secrets stay too."""
    plan, cluster = operation.plan, operation.cluster
    wanted, failed = (stored_objects(each, cluster) for each in (target, operation.history.records[-1]))
    leaving = [Leaving(ref, item, Cause.ROLLBACK) for ref, item in failed.items() if ref not in wanted]
    verdicts = examine(leaving, plan.key, neighbours_of(plan, operation.run.plans, cluster), cluster)
    has_volume = any(is_volume(each.ref) for each in verdicts)
    why = "it is left from a failed revision, and may hold data. Delete it if it is unused"

    def stays(verdict: Verdict) -> bool:
        ref = verdict.ref
        return is_volume(ref) or (ref.kind == "Secret" and has_volume) or (ref in plan.existing and may_hold_data(ref))

    return [x._replace(stays=True, why=why) if not x.stays and stays(x) else x for x in verdicts if x.cause]
