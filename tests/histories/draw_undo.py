"""Adds both kinds of undo, and records, to the steps of a history.

They come from a random stream of their own, so a seed has the same steps for a collection that lacks them. The history
is cut to its length afterwards, so each step that is added here replaces a later one.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace

from .history import REFUSALS, UNDO, Release, Step
from .options import OPTIONS, UNDOING

_MOST_UNDONE = 2  # So many deployments of one history are undone by a step of their own.
_FAILURES = (*REFUSALS, "after", "test", "test", "wait_for")
_DRAWN_ANEW = {"check": 0.1, "kill": 0.4, "repeat": 0.6, "only": 0.2}  # An undo has its deployment's other options.


def with_undoing(steps: Iterable[Step], seed: int) -> Iterator[Step]:
    rng = random.Random(f"undoing {seed}")
    chosen = {name: option for name, option in UNDOING.items() if rng.random() < option.seeds}
    left = rng.choice((0, _MOST_UNDONE))
    deployed: set[str] = set()
    late: list[Step] = []
    is_relabelled = False
    for drawn in steps:
        step = _with(
            drawn, *(x for x in chosen if drawn.action in chosen[x].actions and rng.random() < chosen[x].steps)
        )
        writes = step.action == "deploy" and not step.has("check", "broken_input")
        # A step that is run again after a label was edited must stay the same, to meet that as drift.
        upgrades = writes and bool(step.keys & deployed) and not is_relabelled
        is_relabelled = step.action == "hand label"
        if upgrades and step.has("rollback_all"):
            step = _failing(_changing_all(step, rng), rng)
        killed_on_its_way_back = step.has("rollback_all") and step.has("kill")
        is_undone = upgrades and (killed_on_its_way_back or (left > 0 and rng.random() < 0.6))
        if is_undone and not step.has("rollback_all"):
            step = _changing_all(step, rng)
        yield step
        yield from late
        late = []
        if writes:
            deployed |= {each.key for each in step.active if not each.fails}
        if is_undone:
            left -= 1
            undos = list(_undos(step, rng))
            if rng.random() < 0.2:  # another step comes in between
                late = undos
            else:
                yield from undos


def _with(step: Step, *options: str) -> Step:
    return replace(step, options=tuple(sorted({*step.options, *options})))


def _changing_all(step: Step, rng: random.Random) -> Step:
    """A drawn step changes one or two releases. With new values it changes them all."""
    return replace(_with(step, "values"), values=step.values + 30) if rng.random() < 0.7 else step


def _failing(step: Step, rng: random.Random) -> Step:
    """The last release fails, so that those before it have something to take back."""
    if not any(each.fails for each in step.active) and rng.random() < 0.7:
        last = replace(step.active[-1], fails=rng.choice(_FAILURES))
        step = replace(step, releases=tuple(last if each.key == last.key else each for each in step.releases))
    return _with(step, "kill") if any(each.fails for each in step.active) and rng.random() < 0.25 else step


def _undos(deployment: Step, rng: random.Random) -> Iterator[Step]:
    """A killed undo is run again. Now and then the deployment before the last is undone too, or in its place."""
    own = {name for name, chance in _DRAWN_ANEW.items() if rng.random() < chance}
    if "check" in own:
        own -= {"kill", "repeat"}
    if len(deployment.releases) < 2:
        own.discard("only")
    options = {**OPTIONS, **UNDOING}
    shared = {x for x in deployment.options if x in options and UNDO in options[x].actions} - _DRAWN_ANEW.keys()
    releases = tuple(Release(each.key) for each in deployment.releases)
    idle = rng.choice(releases).key if "only" in own else ""
    back = int(rng.random() < 0.1)
    step = Step(UNDO, releases, deployment.stack, back=back, idle=idle, values=deployment.values)
    yield replace(_with(step, *shared, *own), salt=rng.randrange(1000))
    again = replace(_with(step, *shared, "repeat"), idle="", salt=rng.randrange(1000))
    if "kill" in own:
        yield replace(again, note="undo: after a kill")
    elif not back and rng.random() < 0.25:
        yield replace(again, back=1, note="undo: the run before")
