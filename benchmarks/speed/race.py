"""Runs a case: its contenders take turns, each on releases of its own."""

from __future__ import annotations

import sys
from typing import NamedTuple

from .cases import Case, Entry
from .contenders import CONTENDERS, FLOOR, FLOOR_OVER_SSH, TASK
from .history import deploy_with_history
from .rig import Rig, Sample
from .workload import Workload


class Run(NamedTuple):
    sample: Sample
    new_revisions: int


Results = dict[Entry, list[Run]]


class Race:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._deployed: dict[Entry, Workload] = {}

    def run(self, case: Case, runs: int) -> Results:
        results: Results = {entry: [] for entry in (case.ours, *case.targets, *case.others, case.floor) if entry}
        for turn in range(runs):
            for entry in results:
                if turn == 0 or entry not in case.others:
                    results[entry].append(self._run_once(case, entry))
                    print(f"{case.title}: {entry}: {results[entry][-1].sample.seconds:.2f} s", file=sys.stderr)
        return results

    def _run_once(self, case: Case, entry: Entry) -> Run:
        if case.renders:
            return Run(self._render(entry), 0)
        if case.first_install:
            self._deployed[entry] = Workload(self._rig, entry.releases)
        elif entry not in self._deployed:
            self._deployed[entry] = self._deploy(entry)
        workload = self._deployed[entry]
        if case.one_changed:
            workload.change_one()
        before = workload.revisions()
        return Run(self._converge(entry, workload), workload.revisions() - before)

    def _render(self, entry: Entry) -> Sample:
        """Each run has a new repository, as on a runner that starts with no cache."""
        workload = Workload(self._rig, entry.releases)
        sample = self._rig.measure(CONTENDERS[entry.contender](workload), entry.commit)
        workload.verify_rendered()
        return sample

    def _deploy(self, entry: Entry) -> Workload:
        workload = Workload(self._rig, entry.releases)
        if entry.revisions > 1:
            deploy_with_history(workload, entry.revisions, lambda: self._converge(entry, workload))
        elif entry.contender in (FLOOR, FLOOR_OVER_SSH):  # these deploy nothing themselves
            self._converge(entry._replace(contender=TASK), workload)
            self._converge(entry, workload)
        else:
            self._converge(entry, workload)
        return workload

    def _converge(self, entry: Entry, workload: Workload) -> Sample:
        sample = self._rig.measure(CONTENDERS[entry.contender](workload), entry.commit)
        workload.verify()
        return sample
