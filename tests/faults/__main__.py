"""Strikes ansible-playbook with kill -9 or an API outage. One more run must converge in a minute and lose nothing."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from tools.control_plane import ControlPlane
from tools.markdown import table

from .plan import plan
from .trial import Outcome, run_trial

_GROUPINGS: dict[str, Callable[[Outcome], str]] = {
    "Fault": lambda outcome: outcome.plan.fault,
    "During": lambda outcome: f"{outcome.plan.operation}, Helm {outcome.plan.pairing.helm_version}",
    "Moment": lambda outcome: outcome.plan.phase,
    "State left behind": lambda outcome: outcome.left_behind,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev faults", description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="default: 100")
    parser.add_argument(
        "--seed", type=int, default=0, help="of the first run; each later run has the next (default: 0)"
    )
    parser.add_argument("--parallel", type=int, default=2, help="default: 2")
    options = parser.parse_args()
    if min(options.runs, options.parallel) < 1:
        parser.error("--runs and --parallel must be at least 1")

    seeds = iter(range(options.seed, options.seed + options.runs))
    with ThreadPoolExecutor(options.parallel) as pool:
        try:
            shares = list(pool.map(_work, [seeds] * min(options.parallel, options.runs)))
        finally:
            # After an interrupt or an error, this leaves the other workers nothing to start.
            list(seeds)
    outcomes = [outcome for share in shares for outcome in share]

    for title, group in _GROUPINGS.items():
        print(_summary(title, group, outcomes), end="\n\n")
    failed = sorted(outcome.plan.seed for outcome in outcomes if outcome.problems)
    print(f"{len(outcomes) - len(failed)} of {len(outcomes)} runs converged and lost nothing.")
    if failed:
        print(f"Failed seeds: {failed}. Repeat one with: ./dev faults --runs 1 --seed {failed[0]}")
    return int(bool(failed))


def _work(seeds: Iterator[int]) -> list[Outcome]:
    """Each worker has its own control plane, so that an outage strikes one run only."""
    outcomes = []
    with ControlPlane() as plane:
        for seed in seeds:
            outcome = run_trial(plan(seed), plane)
            verdict = "\n  ".join(["FAILED", *outcome.problems]) if outcome.problems else "converged"
            print(f"{outcome.plan}: left {outcome.left_behind}, {outcome.seconds:.1f} s, {verdict}", file=sys.stderr)
            outcomes.append(outcome)
    return outcomes


def _summary(title: str, group: Callable[[Outcome], str], outcomes: list[Outcome]) -> str:
    rows = []
    for name in sorted(set(map(group, outcomes))):
        members = [outcome for outcome in outcomes if group(outcome) == name]
        seconds, converged = [each.seconds for each in members], sum(not each.problems for each in members)
        rows.append((name, len(members), converged, f"{median(seconds):.1f}", f"{max(seconds):.1f}"))
    return table((title, "Runs", "Converged", "Next run, median seconds", "Slowest"), rows)


sys.exit(main())
