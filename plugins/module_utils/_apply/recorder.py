"""Notes a run on each revision that it makes, and at its end notes how it went."""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from .._base.errors import Failure
from .._base.threads import Memo
from .._change.changes import Change, Deferred, Deploy, RollBack, Uninstall
from .._change.decide import NONE
from .._kube.api import ApiFailure
from .._kube.cluster import Cluster
from .._model.manifest import owner_of
from .._model.merge import digest
from .._model.record import History, Key, Record
from .._model.run_note import (
    DEPLOYMENT,
    FAILED,
    NOT_PROVEN,
    OK,
    WITNESS,
    Author,
    Origin,
    Position,
    RunFacts,
    RunNote,
    maker_of,
    note_labels,
    notes_on,
)
from .._plan.plan import Plan, ReleasePlan
from .outcome import Outcome
from .revisions import replace_notes

_LETTERS = "bcdfghjkmnpqrstvwxz"  # without vowels an id is no word, and with a letter first it is no number to YAML
_MOST_NAMED = 50
_MOST_WITNESSED = 10


class Recorder:
    """It sends no request until a revision is about to be made, or a release has been removed."""

    def __init__(self, author: Author, plans: Plan, cluster: Cluster) -> None:
        self._author, self._plans, self._cluster, self._once = author, plans, cluster, Memo()
        self.id = secrets.choice(_LETTERS) + "".join(secrets.choice(_LETTERS + "23456789") for _ in range(7))
        self._started = int(cluster.api.now())
        self._numbers = {key: number for number, key in enumerate(plans)}
        self.origins: dict[Key, Origin] = {}  # of each release for which the run has begun a revision
        self.took_from: dict[Key, set[Key]] = {}  # for each release, those whose objects it has taken over

    @property
    def goal(self) -> str:
        return digest(sorted((key, each.release.fingerprint) for key, each in self._plans.items()))

    def note_moves(self, plan: ReleasePlan) -> None:
        """Whichever release comes first changes an object's owner, so the other may never see the old owner."""
        taken = ((plan.key, Key(*owner_of(live))) for live in plan.existing.values())
        given = ((x.new_owner, plan.key) for x in plan.verdicts if x.new_owner and owner_of(x.live or {}) == plan.key)
        for taker, giver in (*taken, *given):
            if giver.name and giver != taker:
                self.took_from.setdefault(taker, set()).add(giver)

    def labels(
        self, change: Change, history: History, action: str, chart: str | None, target: int | None = None
    ) -> dict[str, str]:
        """Returns the note for the revision that follows `history`, which was read under the release's lock."""
        origin = self.origins.setdefault(change.key, _origin(history))
        run, now = self._once("run", self._as_planned), int(self._cluster.api.now())
        needed = sum(1 << self._numbers[key] for key in change.release.needs if key in self._numbers)
        position = Position(self._numbers[change.key], needed)
        note = RunNote(run, history.next_revision, action, now, origin, position, chart, target)
        return note._replace(took_from=tuple(sorted(self.took_from.get(change.key, ()))[:_MOST_NAMED])).labels()

    def finish(self, outcomes: Mapping[Key, Outcome]) -> str | None:
        """Returns the run's id, if a revision holds it. A run whose end cannot be noted looks as if it was killed."""
        made = [pair for each in outcomes.values() for pair in self._made(each.history)]
        removed = [key for key, each in outcomes.items() if _is_removed(each)]
        if not made and not removed:
            return None
        if made and self._cluster.api.runner.is_stopped and any(each.error for each in outcomes.values()):
            return self._interrupted(made)
        run = self._once("run", self._as_planned)._replace(
            releases=len({record.key for record, _ in made}),
            removed=tuple(removed[:_MOST_NAMED]),
            more_removed=len(removed[_MOST_NAMED:]),
            ended=int(self._cluster.api.now()),
            failed=tuple(key for key, each in outcomes.items() if each.error)[:_MOST_NAMED],
            skipped=sum(bool(each.blocker) and each.plan.action != NONE for each in outcomes.values()),
            is_rolled_back=not removed and self._author.kind == DEPLOYMENT and _are_taken_back(made),
        )
        if not made:
            return self._witness(run, outcomes)
        with suppress(Failure):
            for record, note in made:
                self._complete(record, note._replace(run=run, result=_result(record)))
        return self.id

    def _interrupted(self, made: Sequence[tuple[Record, RunNote]]) -> str:
        """A run that outlives its playbook can start nothing, not even a rollback. Its errors are no verdict."""
        with suppress(Failure):
            for record, note in made:
                self._complete(record, note._replace(run=note.run._replace(was_stopped=True)))
        return self.id

    def _as_planned(self) -> RunFacts:
        changes = [each.change for each in self._plans.values()]
        removed = [each.key for each in changes if isinstance(each, Uninstall) and each.history.current]
        return RunFacts(
            id=self.id,
            author=self._author,
            cluster_user=self._cluster.user_name(),
            started=self._started,
            holder=self._cluster.api.runner.workspace.run_id,
            releases=sum(isinstance(each, (Deploy, Deferred, RollBack)) for each in changes),
            removed=tuple(removed[:_MOST_NAMED]),
            more_removed=len(removed[_MOST_NAMED:]),
            goal=self.goal if self._author.rolls_back_all else None,
        )

    def _made(self, history: History) -> Iterator[tuple[Record, RunNote]]:
        for record in history.records:
            note = maker_of(record) if note_labels(record.labels, self.id) else None
            if note and note.run.id == self.id:
                yield record, note

    def _complete(self, record: Record, note: RunNote) -> None:
        try:
            replace_notes(record, note_labels(record.labels), note, self._cluster)
        except ApiFailure as error:
            if error.retryable:  # any other answer is about this revision alone, which another run may have removed
                raise

    def _witness(self, run: RunFacts, outcomes: Mapping[Key, Outcome]) -> str | None:
        """A run that only removed releases has no revision, so a release that stays carries its note."""
        staying = (each.history.current for each in outcomes.values() if each.plan.release.stays)
        record = next((each for each in staying if each and each.status == "deployed"), None)
        if record is None:
            return None
        earlier = sorted((x for x in notes_on(record) if x.action == WITNESS), key=lambda x: x.at, reverse=True)
        dropped = [name for x in earlier[_MOST_WITNESSED - 1 :] for name in note_labels(record.labels, x.run.id)]
        with suppress(Failure):
            replace_notes(record, dropped, RunNote(run, record.revision, WITNESS, run.started), self._cluster)
            return self.id
        return None


def _origin(history: History) -> Origin:
    current, good = history.current, None
    if current is None:
        return Origin()
    with suppress(Failure):  # an old revision that cannot be read
        good = history.last_good
    return Origin(current.revision, good.revision if good else None, current.chart_label)


def _is_removed(outcome: Outcome) -> bool:
    was_installed = isinstance(outcome.plan.change, Uninstall) and outcome.plan.history.current
    return bool(was_installed) and outcome.history.current is None


def _are_taken_back(made: Sequence[tuple[Record, RunNote]]) -> bool:
    """Says whether each release ends on a good rollback."""
    last = {record.key: (record, note) for record, note in made}
    return all(note.target and record.is_good for record, note in last.values())


def _result(record: Record) -> str:
    if record.is_good:
        return OK
    return NOT_PROVEN if record.status == "deployed" else FAILED
