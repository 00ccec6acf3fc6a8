"""What the tester prints."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from benchmarks.markdown import table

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
        yield from (f"       deleted {name}" for name in taken.deleted)
        yield from (f"       {' '.join(error.split())[:400]}" for error in taken.errors)


def summary(outcomes: Iterable[Outcome]) -> str:
    """A step counts once for its kind, and once more for each of its options."""
    groups: defaultdict[str, list[Taken]] = defaultdict(list)
    for taken in (taken for outcome in outcomes for taken in outcome.taken):
        step = taken.step
        failures = {f"failing {release.fails} the objects" for release in step.releases if release.fails}
        for name in (step.note or step.action, *(f"with {each}" for each in (*step.options, *failures))):
            groups[name].append(taken)
    rows = [
        (
            name,
            len(group),
            *(sum(each.outcome == outcome for each in group) for outcome in ("succeeded", "failed", "skipped")),
            sum(bool(each.deleted) for each in group),
            sum(each.twin_astray for each in group),
        )
        for name, group in sorted(groups.items())
    ]
    return table(("Step", "Taken", "Succeeded", "Failed", "Skipped", "Deleted something", "Twin astray"), rows)
