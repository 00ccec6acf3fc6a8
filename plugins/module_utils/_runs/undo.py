"""Chooses the run to take back, and works out where each of its releases returns to. It does no I/O."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from .._base.errors import Failure
from .._model.clock import seconds_at
from .._model.policy import ReleasePolicy
from .._model.record import History, Key, Record
from .._model.release import ReleaseSpec, Undoing
from .._model.run_note import CONVERT, DEPLOYMENT, OK, UNDO, maker_of
from .past import UNRECORDED, PastRun, ReleaseChange

LAST = "last"
_MOST_OFFERED = 5


def chosen_run(runs: Sequence[PastRun], wanted: str) -> PastRun:
    """`runs` has the newest first. The last deployment stays the last when it has been undone, so a repeat is ok."""
    if wanted == LAST:
        run = next(filter(_is_deployment, runs), None)
        if run is None:
            raise Failure("No deployment is recorded on these releases. Use release_rollback, and name a revision.")
        if run.id is None:
            raise Failure(
                f"The last deployment, of {run.changes[0].key}, was made by a version that recorded no runs. "
                "Use release_rollback, and name a revision."
            )
        return run
    run = next((each for each in runs if each.id == wanted), None)
    if run is None:
        known = [each.id for each in runs if each.id and each.kind == DEPLOYMENT][:_MOST_OFFERED]
        raise Failure(
            f'No run "{wanted}" is recorded on these releases. It may be that of another host. '
            f"Choose from: {', '.join([LAST, *known])}. The playbook history lists all runs."
        )
    return run


def _is_deployment(run: PastRun) -> bool:
    return run.kind == DEPLOYMENT or (run.kind == UNRECORDED and not run.changes[0].last.target)


def target_of(change: ReleaseChange, kind: str = DEPLOYMENT) -> int | None:
    """Returns the revision that the release goes back to, or None if it had no good one. `kind` is that of the run."""
    if kind == DEPLOYMENT and (begun := next((each.target for each in change.made if each.target), None)):
        return begun  # the run has failed, and has at least started to go there
    first = change.made[0]
    if first.action == CONVERT and first.record.is_good:  # it restates the good revision in the APIs now served
        return first.record.revision
    return change.origin.good


def why_it_stays(change: ReleaseChange) -> str:
    """This is for a release that has no target."""
    return "the run first installed it" if change.first_installed else "it had no good revision before the run"


def way_back(
    change: ReleaseChange,
    target: int,
    history: History,
    policy: ReleasePolicy,
    givers: Iterable[Key],
    is_automatic: bool = False,
) -> ReleaseSpec:
    """`history` is the whole one, with its payloads. Fails if the release has changed since, or the target is gone."""
    latest, stored = history.current, history.find(target)
    if latest is None:
        raise Failure("It has been uninstalled since the run.")
    maker = maker_of(latest)
    is_on_its_way = _returns_to(target, latest)
    if not (is_on_its_way or _repeats(latest, stored) or _is_as_the_run_left_it(latest, change, target, history)):
        whose = f"run {maker.run.id}" if maker else "an upgrade or a rollback by hand"
        raise Failure(f"It has changed since the run: revision {latest.revision} came from {whose}.")
    if stored is None and not (is_on_its_way and latest.status == "deployed"):
        raise Failure(f"Its earlier revision {target} is no longer stored. Deploy the older chart and values instead.")
    first = change.made[0].record
    began = seconds_at(first.secret["metadata"]["creationTimestamp"])
    undoing = Undoing(first.revision, began, latest.revision, frozenset(givers), is_automatic)
    # The tests of the old revision have passed before, and would only delay the releases that are next.
    # wait_for describes the new version, whose pods must not make fail_fast give up on the old one either.
    policy = replace(policy, test=False, wait_for=(), fail_fast_after=None)
    return ReleaseSpec(change.key, policy, None, revision=target, undoing=undoing)


def _returns_to(target: int, record: Record) -> bool:
    maker = maker_of(record)
    return record.rolled_back_to == target or bool(maker and maker.target == target)


def _is_as_the_run_left_it(latest: Record, change: ReleaseChange, target: int, history: History) -> bool:
    """It is so again once the later runs have been undone, but not if someone has reversed the undo of this one."""
    left, maker = change.last.record.revision, maker_of(latest)
    was_undone = any(_returns_to(target, each) for each in history.records if each.revision > left)
    if was_undone and not (maker and maker.run.author.kind == UNDO):
        return False
    return latest.revision == left or (latest.status == "deployed" and _repeats(latest, history.find(left)))


def _repeats(record: Record, other: Record | None) -> bool:
    return bool(other and record.repeats(other))


def changes_at_stake(
    runs: Sequence[PastRun], own_id: str, goal: str, dead_runs: Collection[str]
) -> dict[Key, ReleaseChange]:
    """Returns what rollback_all_on_failure takes back: the run's changes, and those of the runs that it continues."""
    changes = {each.key: each for run in runs if run.id == own_id for each in run.changes}
    for run in _continued([each for each in runs if each.id != own_id], goal, dead_runs):
        for older in run.changes:
            if older.key not in changes:
                changes[older.key] = older
            elif target_of(older):
                changes[older.key] = older._replace(made=(*older.made, *changes[older.key].made))
    return changes


def _continued(runs: Sequence[PastRun], goal: str, dead_runs: Collection[str]) -> Iterator[PastRun]:
    """A later run that succeeded without a revision has left no note, so only visibly unfinished work counts.

    The releases that a run never reached are such work only for a repeat of it. Another `goal` may not want them.
    """
    for run in runs:
        facts = run.facts
        if not (facts and facts.author.rolls_back_all and facts.ended is None):
            return
        is_unfinished = any(each.last.result != OK or each.last.target for each in run.changes)
        is_repeated = bool(run.missing) and facts.goal == goal
        if not (is_unfinished or is_repeated) or (run.is_running and facts.holder not in dead_runs):
            return
        yield run
