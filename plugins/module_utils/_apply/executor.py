"""Carries out each release's plan, as soon as the releases that it needs are done."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from .._change.decide import NONE
from .._model.record import Key
from .._plan.plan import Plan
from .context import Run
from .outcome import Outcome
from .procedure import Procedure
from .schedule import run_in_order

Order = Mapping[Key, Collection[Key]]  # for each release, those that must be done before it starts


def execute(
    plans: Plan, run: Run, parallel: int, order: Order | None = None, all_or_none: bool = False
) -> dict[Key, Outcome]:
    """A release is skipped if one that it needs has failed, or with `all_or_none` if any has."""
    outcomes: dict[Key, Outcome] = {}
    earlier = order or {key: plan.release.needs for key, plan in plans.items()}

    def work(key: Key) -> bool:
        plan = plans[key]
        if plan.action != NONE:
            run.say(f"{key}: {plan.action} started")
        needs_have_run = any(_took_effect(outcomes[need]) for need in earlier[key])
        outcome = outcomes[key] = Procedure(plan, run).carry_out(needs_have_run)
        if plan.action != NONE or outcome.changed or outcome.error:
            run.say(f"{key}: {outcome} after {outcome.seconds:.1f}s")
        # An old version may become ready only when the releases that it needs are old again too.
        return outcome.error is None or bool(plan.release.undoing and outcome.is_unready)

    for key, blocker in run_in_order(earlier, work, parallel, all_or_none).items():
        plan = plans[key]
        outcomes[key] = Outcome(plan, plan.history, plan.validation.not_validated, blocker=blocker)
    return {key: outcomes[key] for key in plans}


def _took_effect(outcome: Outcome) -> bool:
    """A dependant's `lookup` may find something else once the release has changed, or has been waited for."""
    return outcome.changed or outcome.plan.action != NONE or outcome.plan.release.waits
