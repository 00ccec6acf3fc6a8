"""Returns to the last good revision. Helm's --atomic would uninstall a failed first install, volumes and all."""

from __future__ import annotations

from ..._model.clock import seconds_at
from ..._model.manifest import dig, objects_of
from ..._model.record import Record
from ..._plan.deletions import deletions_after_failure, lost_by_scaling
from ..._plan.examination import examine_hooks
from ..._plan.guard import Cause, Verdict
from ..._plan.protection import forbidden, loss
from ..._plan.rollback import crd_obstacle
from ..operation import Operation
from ..readiness import wait_until_ready
from ..rollback import return_to
from .approve import approve
from .reconcile import reconcile


def roll_back(operation: Operation) -> None:
    history, good, run = operation.reread(), operation.last_good, operation.run
    if history.position[0] != operation.revision:  # Helm made no revision
        return
    target = history.find(good.revision) if good else None
    if target is None:
        note = "There is no good revision to return to. The release's objects and volumes stay for the next run."
        operation.notes.append(note)
        return
    failed = history.records[-1]
    at_stake = _data_at_stake(operation, failed, target)
    if lost := forbidden(
        (each for each in at_stake if _is_older_than_the_run(each, operation)), operation.plan.release
    ):
        operation.notes.append(f"It was not rolled back, since that would {'; '.join(map(loss, lost))}.")
    elif obstacle := crd_obstacle(operation.plan.release, history, target, run.cluster, run.store, run.warn):
        operation.notes.append(f"It was not rolled back, since {obstacle}.")
    else:
        run.say(f"{operation.key}: rollback to revision {target.revision} started")
        verdicts = deletions_after_failure(operation.plan, dict(run.plans), failed, target, run.cluster)
        operation.accept([*verdicts, *at_stake])
        return_to(operation, target, verdicts, {})
        for each in verdicts:
            if each.live and each.goes and each.cause == Cause.CLEAN_UP:
                operation.writer.delete(each.live)
        operation.notes.append(f"It was rolled back to revision {target.revision}.")
        reconcile(operation)
        wait_until_ready(operation, fail_fast=False)
        approve(operation)


def _data_at_stake(operation: Operation, failed: Record, target: Record) -> list[Verdict]:
    """Returns what the rollback deletes through its hooks and by scaling down, which nothing can make Helm spare."""
    cluster = operation.cluster
    scaled = lost_by_scaling(operation.plan, target.applied_manifest, failed, cluster)
    if operation.policy.helm.disable_hooks:
        return scaled
    hooks = objects_of(each for each in target.hooks if each.hooks & {"pre-rollback", "post-rollback"})
    return [*scaled, *examine_hooks(hooks, operation.key, cluster)]


def _is_older_than_the_run(verdict: Verdict, operation: Operation) -> bool:
    return seconds_at(dig(verdict.live, "metadata", "creationTimestamp")) <= operation.started
