"""The tester's own account of which run made which revision, and of where each release stood before that run.

It reads no note of the collection's.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from .evidence import Credit, Evidence, PastRun, Standing
from .gates import Gates
from .history import UNDO, Step, whole
from .state import State

_TYPES = {"deploy": "deployment", "absent": "deployment", "rollback": "rollback", UNDO: UNDO}


class Ledger:
    def __init__(self, gates: Gates) -> None:
        self._gates = gates
        self._runs: list[PastRun] = []  # These are the deployments that made a revision.
        self._last: PastRun | None = None  # What `last` means, if that is beyond doubt.
        self._stacked: defaultdict[str, set[str]] = defaultdict(set)  # Each stack has listed these releases.
        # Both are by the UID of the revision's record. A revision whose maker is in doubt has no credit.
        self._credits: dict[str, Credit | None] = {}
        self._stood: dict[str, State] = {}
        self._killed_returning: set[str] = set()

    def to_undo(self, step: Step) -> PastRun | None:
        runs = [each for each in self._runs if each.step.stack == step.stack and each.step.listed & step.listed]
        run = runs[-1 - step.back] if len(runs) > step.back else None
        return run if run and set(map(whole, run.made)) <= step.listed else None

    def is_last(self, run: PastRun) -> bool:
        return run is self._last

    def was_stacked(self, key: str) -> bool:
        return any(key in listed for listed in self._stacked.values())

    def ever_listed(self, stack: str) -> set[str]:
        return self._stacked[stack]

    def record(self, seen: Evidence, record: dict[str, str], now: State) -> None:
        """Also adds its account to the evidence. `now` differs from `seen.after` if the step was run once more."""
        step = seen.step
        made = {key: [x for x in each if x.uid not in self._credits] for key, each in seen.after.releases.items()}
        made = {key: each for key, each in made.items() if each}
        self._credit(seen, record, {each.uid: key for key in made for each in made[key]})
        self._credits |= {x.uid: None for each in now.releases.values() for x in each if x.uid not in self._credits}
        seen.makers = dict(self._credits)
        seen.undone = seen.act.undoes
        if seen.undone:
            seen.undone.returns.update(each.uid for revisions in made.values() for each in revisions)
        elif seen.after.written_since(seen.before):
            self._disturb(step)
        if step.action in ("deploy", "absent") and not step.has("check"):
            self._add_run(seen, PastRun(step, seen.result.get("run"), seen.before, made, self._targets(seen)))
        if seen.on_helm_3:
            self._last = None
            self._disturb(step)
        for revisions in seen.after.releases.values():
            if revisions[-1].status == "deployed":
                self._stood.setdefault(revisions[-1].uid, seen.after)

    def _credit(self, seen: Evidence, record: dict[str, str], made: dict[str, str]) -> None:
        """A run that is killed just before Helm rolls back cannot be told from a person who then does the same."""
        step = seen.step
        credit = Credit(_TYPES.get(step.action, "by hand"), seen.result.get("run"), record, seen.act.killed)
        for uid, key in made.items():
            in_doubt = step.action == "helm rollback" and whole(key) in self._killed_returning
            self._credits[uid] = None if in_doubt else credit
        self._killed_returning -= set(map(whole, made.values()))
        if seen.act.killed and (step.action in ("rollback", UNDO) or step.rolls_back):
            self._killed_returning |= step.keys

    def _disturb(self, step: Step) -> None:
        for run in self._runs:
            run.is_undisturbed = False
            regrouped = (step.stack, step.listed) != (run.step.stack, run.step.listed)
            run.is_regrouped |= step.action in ("deploy", "absent") and regrouped

    def _add_run(self, seen: Evidence, run: PastRun) -> None:
        if run.step.stack:
            self._stacked[run.step.stack] |= run.step.listed
        if run.made:
            self._runs.append(run)
            self._last = run
        elif seen.act.killed or seen.after.revised_since(seen.before):  # it may be recorded for a removal
            self._last = None
        run.was_killed = seen.act.killed
        if run.step.has("rollback_all") and not seen.succeeded:
            seen.undone = run

    def _targets(self, seen: Evidence) -> dict[str, list[Standing | None]]:
        targets: dict[str, list[Standing | None]] = {}
        for key, revisions in seen.before.releases.items():
            if revisions[-1].status != "uninstalling":
                targets[key] = [
                    Standing(each, seen.before if each is revisions[-1] else self._stood.get(each.uid))
                    if each
                    else None
                    for each in self._gates.candidates(revisions)
                ]
        if seen.step.has("rollback_all") and not seen.succeeded:
            for earlier in self._continued(seen.step):
                for key in earlier.made.keys() & targets.keys():
                    targets[key] += earlier.targets.get(key, [None])
        return targets

    def _continued(self, step: Step) -> Iterator[PastRun]:
        """A run that fails may also take back what the killed runs before it changed."""
        for run in reversed([each for each in self._runs if set(map(whole, each.made)) & step.keys]):
            if not (run.was_killed and run.step.has("rollback_all")):
                return
            yield run
