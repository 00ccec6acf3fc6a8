"""Carries out each release's plan, as soon as the releases that it needs are done."""

from __future__ import annotations

from .._change.decide import NONE
from .._model.record import Key
from .._plan.plan import Plan
from .context import Run
from .outcome import Outcome
from .procedure import Procedure
from .schedule import run_in_order


def execute(plans: Plan, run: Run, parallel: int) -> dict[Key, Outcome]:
    """A release is skipped if one that it needs has failed."""
    outcomes: dict[Key, Outcome] = {}

    def work(key: Key) -> bool:
        plan = plans[key]
        if plan.action != NONE:
            run.say(f"{key}: {plan.action} started")
        needs_have_run = any(_took_effect(outcomes[need]) for need in plan.release.needs)
        outcome = outcomes[key] = Procedure(plan, run).carry_out(needs_have_run)
        if plan.action != NONE or outcome.changed or outcome.error:
            run.say(f"{key}: {outcome} after {outcome.seconds:.1f}s")
        return outcome.error is None

    for key, blocker in run_in_order({key: plan.release.needs for key, plan in plans.items()}, work, parallel).items():
        plan = plans[key]
        outcomes[key] = Outcome(plan, plan.history, plan.validation.not_validated, blocker=blocker)
    return {key: outcomes[key] for key in plans}


def _took_effect(outcome: Outcome) -> bool:
    """A dependant's `lookup` may find something else once the release has changed, or has been waited for."""
    return outcome.changed or outcome.plan.action != NONE or outcome.plan.release.waits
