"""The medians, and each target as met or missed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import astuple
from statistics import median

from tools.markdown import table

from .cases import Case
from .race import Results, Run

_FIGURES = (
    "Runs",
    "Seconds",
    "Range",
    "CPU seconds",
    "Peak MB",
    "helm processes",
    "kubectl processes",
    "New revisions",
)


def report(measured: list[tuple[Case, Results]]) -> str:
    figures = [(case.title, entry, *_figures(runs)) for case, results in measured for entry, runs in results.items()]
    verdicts = [
        (case.title, target, found, "met" if met else "**missed**")
        for case, results in measured
        for target, found, met in _targets(case, results)
    ]
    return "\n\n".join(
        [table(("Case", "Contender", *_FIGURES), figures), table(("Case", "Target", "Measured", "Result"), verdicts)]
    )


def _figures(runs: list[Run]) -> list[str]:
    seconds, cpu, megabytes, helm, kubectl = zip(*(astuple(run.sample) for run in runs))
    counts = (megabytes, helm, kubectl, [run.new_revisions for run in runs])
    times = [f"{median(seconds):.2f}", f"{min(seconds):.2f} to {max(seconds):.2f}", f"{median(cpu):.2f}"]
    return [str(len(runs)), *times, *(f"{median(each):.0f}" for each in counts)]


def _targets(case: Case, results: Results) -> Iterator[tuple[str, str, bool]]:
    seconds = {entry: median(run.sample.seconds for run in runs) for entry, runs in results.items()}
    for rival, limit in case.targets.items():
        share = seconds[case.ours] / seconds[rival]
        name = f"{rival} on {rival.releases}" if rival.releases != case.ours.releases else rival
        if limit < 1:
            floor = f"; the floor is {seconds[rival] / seconds[case.floor]:.2f}" if case.floor else ""
            yield f"{1 / limit:g} times as fast as {name}", f"{1 / share:.2f} times{floor}", share <= limit
        else:
            floor = f"; the floor is {seconds[case.floor] / seconds[rival]:.2f}" if case.floor else ""
            yield f"at most {limit:g} times the time of {name}", f"{share:.2f} times{floor}", share <= limit
    if case.megabytes:
        peak = max(run.sample.megabytes for run in results[case.ours])
        yield f"under {case.megabytes} MB", f"{peak:.0f} MB", peak < case.megabytes
