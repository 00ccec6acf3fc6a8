"""What the tester prints."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tools.markdown import table

from .options import CANNOT_MEET, features, pairs, possible_pairs
from .run import Outcome, Taken


def verdict(outcome: Outcome) -> str:
    start = f"seed {outcome.history.seed}, Helm {outcome.history.helm}:"
    if not outcome.breaches:
        return f"{start} passed {len(outcome.taken)} steps"
    found = " | ".join(f"{breach.invariant}: {' '.join(breach.detail.split())}" for breach in outcome.breaches)
    return f"{start} FAILED at step {len(outcome.taken)}: {found}"


def trace(outcome: Outcome) -> Iterator[str]:
    for number, taken in enumerate(outcome.taken, 1):
        yield f"  {number}. {taken.step}: {taken.outcome}{', twin astray' if taken.twin_astray else ''}"
        yield from (f"       refused until allow_deletes had {name}" for name in taken.named)
        yield from ["       killed"] if taken.killed else []
        yield from [f"       releases rolled back: {taken.returned}"] if taken.returned else []
        yield from (f"       deleted {name}" for name in taken.deleted)
        yield from (f"       {' '.join(error.split())[:400]}" for error in taken.errors)


def summary(outcomes: Iterable[Outcome]) -> str:
    """A step counts once for its kind, and once more for each of its options."""
    groups: defaultdict[str, list[Taken]] = defaultdict(list)
    for taken in (taken for outcome in outcomes for taken in outcome.taken):
        step = taken.step
        failures = {f"a failure at '{release.fails}'" for release in step.releases if release.fails}
        cuts = ["a patch that deletes"] if any(release.cut for release in step.active) else []
        returns = (
            [f"releases taken back {'at once' if step.has('rollback_all') else 'by an undo'}"] if taken.returned else []
        )
        marks = (*features(step), *failures, *cuts, *returns)
        for name in (step.note or step.action, *(f"with {each}" for each in marks)):
            groups[name].append(taken)
    rows = [
        (
            name,
            len(group),
            *(sum(each.outcome == outcome for each in group) for outcome in ("succeeded", "failed", "skipped")),
            sum(bool(each.deleted) for each in group),
            sum(bool(each.named) for each in group),
            sum(each.killed for each in group),
            sum(each.twin_astray for each in group),
        )
        for name, group in sorted(groups.items())
    ]
    heading = ("Taken", "Succeeded", "Failed", "Skipped", "Deleted something", "Refused first", "Killed", "Twin astray")
    return table(("Step", *heading), rows)


def meetings(outcomes: Iterable[Outcome]) -> Iterator[str]:
    """Two options meet if one step of ours has both, and is not skipped."""
    steps = [
        each for outcome in outcomes for each in outcome.taken if each.step.by_module and each.outcome != "skipped"
    ]
    possible = possible_pairs()
    met = possible & {pair for each in steps for pair in pairs(features(each.step))}
    wrote = possible & {pair for each in steps if each.wrote for pair in pairs(features(each.step))}
    if met == possible:
        yield f"Every pair of options met: all {len(possible)} that can."
    else:
        missing = _names(possible - met)
        yield f"{len(met)} of {len(possible)} pairs of options met. These did not: {', '.join(missing[:20])}" + (
            f", and {len(missing) - 20} more." if len(missing) > 20 else "."
        )
    yield f"{len(wrote)} pairs met in a step that wrote to the cluster."
    yield f"{len(CANNOT_MEET)} pairs cannot meet:"
    for why in dict.fromkeys(CANNOT_MEET.values()):
        yield f"  {', '.join(_names(pair for pair in CANNOT_MEET if CANNOT_MEET[pair] == why))}. {why}"


def _names(some: Iterable[frozenset[str]]) -> list[str]:
    return sorted(" + ".join(sorted(pair)) for pair in some)
