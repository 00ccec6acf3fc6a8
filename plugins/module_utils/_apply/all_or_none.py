"""Carries out a run with rollback_all_on_failure. After a failure it plans the way back, and takes the same steps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from .._base.errors import Failure, as_failure
from .._base.text import first_few
from .._change.changes import Uninstall
from .._change.decide import REPAIR
from .._helm.store import Store
from .._model.record import Key
from .._model.release import ReleaseSpec
from .._plan.all_or_none import removals_last
from .._plan.give_back import takings
from .._plan.plan import Plan
from .._runs.past import ReleaseChange
from .._runs.read import read_runs
from .._runs.undo import changes_at_stake, target_of, way_back, why_it_stays
from .context import Run
from .executor import execute
from .give_back import give_back
from .outcome import Outcome

Outcomes = dict[Key, Outcome]


def execute_all_or_none(plans: Plan, run: Run, parallel: int) -> Outcomes:
    """If a release has failed, every outcome says where its release now stands."""
    outcomes = execute(plans, run, parallel, removals_last(plans), all_or_none=True)
    failed = next((key for key, each in outcomes.items() if each.error), None)
    if failed is None:
        return outcomes
    if any(isinstance(each.plan.change, Uninstall) and each.changed for each in outcomes.values()):
        # The old versions may need what is now gone, and the new ones have all passed their gates.
        return {key: _left(each, "not rolled back, since a removal had begun") for key, each in outcomes.items()}
    try:
        return _take_back(outcomes, run, parallel)
    except Exception as error:  # the first failure must still reach the user
        outcomes[failed] = _with_error(outcomes[failed], f"Then the rollback failed too: {as_failure(error)}")
        return {key: _left(each, "not rolled back") for key, each in outcomes.items()}


def _take_back(outcomes: Outcomes, run: Run, parallel: int) -> Outcomes:
    past = read_runs(list(outcomes), run.cluster, Store(run.cluster))
    at_stake = changes_at_stake(past.runs, run.recorder.id, run.recorder.goal, run.helm.workspace.dead_runs)
    changes = {key: each for key, each in at_stake.items() if key in outcomes and outcomes[key].plan.release.stays}
    targets = {key: target for key, each in changes.items() if (target := target_of(each))}
    dependants = {key: frozenset(x for x in targets if key in outcomes[x].plan.release.needs) for key in targets}
    releases, refused = [], {}
    for key, target in targets.items():
        try:
            releases.append(_returning(outcomes[key].plan.release, target, changes, run))
        except Failure as error:
            refused[key] = str(error)
    ordered = [replace(each, needs=dependants[each.key].difference(refused)) for each in releases]
    plans, problems = run.planner.plan_returns(ordered, parallel)
    refused.update(problems)
    # A release that cannot go back keeps the versions that it needs.
    held = {key: min(blockers) for key in plans if (blockers := dependants[key] & refused.keys())}
    going = {key: each for key, each in plans.items() if key not in held}
    order = {key: dependants[key] for key in going}
    back = run._replace(changes={key: each.change for key, each in plans.items()}, required=None)
    returned = execute(going, back, parallel, order)

    def settled(key: Key, outcome: Outcome) -> Outcome:
        if key in refused:
            failed = _with_error(outcome, f"It was not rolled back. {refused[key]}")
            return replace(failed, standing="not rolled back, since that was refused")
        if blocker := held.get(key) or (returned[key].blocker if key in returned else None):
            return replace(outcome, standing=f"not rolled back, since {blocker.name} needs it and could not go back")
        if key in returned:
            return _after_rollback(outcome, returned[key], targets[key])
        if key in changes:
            return replace(outcome, standing=f"stays, since {why_it_stays(changes[key])}")
        return _left(outcome, "repaired" if outcome.plan.action == REPAIR else "no new revision")

    done = {key: settled(key, each) for key, each in outcomes.items()}
    # A release that could not go back still runs with what it took.
    since = {key: x.rolled_back_to for key, x in done.items() if x.rolled_back_to}
    since.update((key, each.origin.revision) for key, each in changes.items() if key not in targets)
    since.update((key, done[key].history.position[0]) for key in run.recorder.took_from if key not in changes)
    return _with_objects_given_back(done, since, run)


def _with_objects_given_back(outcomes: Outcomes, since: Mapping[Key, int], run: Run) -> Outcomes:
    done = dict(outcomes)
    for key, revision in since.items():
        timeout = done[key].plan.release.policy.helm.timeout
        for taking in takings(key, done[key].history, revision, run.recorder.took_from.get(key, ())):
            try:
                refs = list(give_back(taking, timeout, run.cluster, run.store, run.warn))
            except Failure as error:
                done[key] = _with_error(done[key], f"What it took from {taking.giver} was not given back: {error}")
                continue
            if refs:
                standing = f"{done[key].standing}; gave {first_few(refs)} back to {taking.giver.name}"
                done[key] = replace(done[key], standing=standing)
    return done


def _returning(release: ReleaseSpec, target: int, changes: Mapping[Key, ReleaseChange], run: Run) -> ReleaseSpec:
    history, policy = run.store.reread(release.key), release.policy
    return replace(way_back(changes[release.key], target, history, policy, changes, True), hosts=release.hosts)


def _after_rollback(outcome: Outcome, back: Outcome, target: int) -> Outcome:
    both = replace(
        outcome,
        history=back.history,
        changed=outcome.changed or back.changed,
        deleted=tuple({each.ref: each for each in (*outcome.deleted, *back.deleted)}.values()),
        seconds=outcome.seconds + back.seconds,
        unhealthy=back.unhealthy,
    )
    if back.error is None:
        return replace(both, rolled_back_to=target, standing=f"rolled back to {target}")
    failed = _with_error(both, f"Then the rollback to revision {target} failed too: {back.error}")
    if back.is_unready:
        return replace(failed, rolled_back_to=target, standing=f"rolled back to {target}, but not ready")
    return replace(failed, standing=f"its rollback to {target} failed")


def _left(outcome: Outcome, if_changed: str) -> Outcome:
    if outcome.history.current is None:
        return replace(outcome, standing="not installed")
    if not outcome.changed:
        return replace(outcome, standing="unchanged")
    return replace(outcome, standing="not removed" if isinstance(outcome.plan.change, Uninstall) else if_changed)


def _with_error(outcome: Outcome, text: str) -> Outcome:
    return replace(outcome, error="\n".join(filter(None, (outcome.error, text))))
