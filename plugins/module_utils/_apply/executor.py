"""Runs the steps of each release's plan, as soon as the releases that it needs are done."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress

from .._base.errors import Failure, as_failure
from .._kube.cluster import Cluster
from .._model.manifest import dig, is_terminating
from .._model.record import Key
from .._plan.decide import NONE
from .._plan.guard import Verdict
from .._plan.plan import Step
from .operation import Operation, Run
from .outcome import Outcome
from .schedule import run_in_order
from .steps.approve import approve
from .steps.clean_up import clean_up
from .steps.clear_failed import clear_failed
from .steps.create_namespace import create_namespace
from .steps.deploy import deploy
from .steps.diagnose import diagnose
from .steps.end_pending import end_pending
from .steps.hand_over import hand_over
from .steps.label import label
from .steps.lock import has_new_capabilities, lock
from .steps.mark import mark
from .steps.mark_failed import mark_failed
from .steps.reconcile import reconcile
from .steps.repair import repair
from .steps.restore import restore
from .steps.roll_back import roll_back
from .steps.test import test
from .steps.undo_edits import undo_edits
from .steps.uninstall import uninstall
from .steps.validate import validate
from .steps.wait import wait
from .steps.write_crds import write_crds

STEPS: dict[Step, Callable[[Operation], None]] = {
    Step.CREATE_NAMESPACE: create_namespace,
    Step.LOCK: lock,
    Step.UNDO_EDITS: undo_edits,
    Step.WRITE_CRDS: write_crds,
    Step.VALIDATE: validate,
    Step.END_PENDING: end_pending,
    Step.MARK: mark,
    Step.HAND_OVER: hand_over,
    Step.CLEAR_FAILED: clear_failed,
    Step.DEPLOY: deploy,
    Step.RESTORE: restore,
    Step.RECONCILE: reconcile,
    Step.UNINSTALL: uninstall,
    Step.REPAIR: repair,
    Step.LABEL: label,
    Step.WAIT: wait,
    Step.TEST: test,
    Step.APPROVE: approve,
    Step.MARK_FAILED: mark_failed,
    Step.DIAGNOSE: diagnose,
    Step.ROLL_BACK: roll_back,
    Step.CLEAN_UP: clean_up,
}
_AFTER_FAILURE = {
    Step.MARK_FAILED: "marking the revision as bad",
    Step.DIAGNOSE: "the search for the cause",
    Step.ROLL_BACK: "the rollback",
    Step.CLEAN_UP: "the clean-up",
}


def execute(run: Run, parallel: int) -> dict[Key, Outcome]:
    """Runs every plan, and skips a release if one that it needs has failed."""
    outcomes = {key: Outcome(plan, plan.history) for key, plan in run.plans.items()}

    def work(key: Key) -> bool:
        plan, started, error = run.plans[key], time.monotonic(), None
        needs = (outcomes[need] for need in plan.release.needs)
        operation = Operation(plan, run, any(each.changed or each.plan.takes_effect for each in needs))
        if plan.action != NONE:
            run.say(f"{key}: {plan.action} started")
        try:
            with operation.exit_stack:
                _run_steps(operation)
        except Exception as failure:
            error = run.planner.describe(operation.plan, failure)
        done = (operation.plan, operation.history, operation.changed, tuple(operation.deleted))
        seconds, unhealthy = time.monotonic() - started, None if error else operation.unhealthy
        outcome = outcomes[key] = Outcome(*done, error, seconds=seconds, unhealthy=unhealthy)
        if plan.action != NONE or outcome.changed or error:
            run.say(f"{key}: {outcome} after {outcome.seconds:.1f}s")
        return error is None

    needs = {key: plan.release.needs for key, plan in run.plans.items()}
    for key, blocker in run_in_order(needs, work, parallel).items():
        outcomes[key] = Outcome(run.plans[key], run.plans[key].history, blocker=blocker)
    return outcomes


def _run_steps(operation: Operation) -> None:
    """A step may have the release planned again. The steps that remain are then those of the new plan."""
    done: set[Step] = set()
    step = Step.LOCK if has_new_capabilities(operation) else None
    try:
        while step := step or next((each for each in operation.plan.steps if each not in done), None):
            done.add(step)
            STEPS[step](operation)
            step = None
    except Exception as error:
        if Step.END_PENDING in done:  # until then, the release itself is untouched
            _after_failure(operation)
        elif step in (Step.WAIT, Step.TEST):
            _attempt(Step.DIAGNOSE, operation)
        raise Failure("\n".join([str(as_failure(error)), *operation.notes])) from None


def _after_failure(operation: Operation) -> None:
    for step in operation.plan.on_failure:
        _attempt(step, operation)
    operation.changed |= operation.writer.has_written
    with suppress(Failure):
        operation.deleted = [each for each in operation.deleted if _is_gone(each, operation.cluster)]


def _attempt(step: Step, operation: Operation) -> None:
    """No step after a failure depends on another, so a report that fails never costs the rollback."""
    try:
        STEPS[step](operation)
    except Exception as error:
        operation.notes.append(f"Then {_AFTER_FAILURE[step]} failed too: {as_failure(error)}")


def _is_gone(verdict: Verdict, cluster: Cluster) -> bool:
    now = cluster.live([(verdict.ref, verdict.live)]).get(verdict.ref) if verdict.live else None
    return not now or is_terminating(now) or now["metadata"]["uid"] != dig(verdict.live, "metadata", "uid")
