"""Joins the revisions of several releases into the runs that made them. It does no I/O."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from .._base.errors import Failure
from .._model import stamp
from .._model.clock import seconds_at
from .._model.record import PENDING, History, Key, Record
from .._model.run_note import (
    CONVERT,
    FAILED,
    NOT_PROVEN,
    OK,
    WITNESS,
    Origin,
    Position,
    RunFacts,
    RunNote,
    maker_of,
    note_labels,
    notes_on,
)

BY_HAND, UNRECORDED = "by hand", "unrecorded"  # further kinds of run; the second is ours, from before runs were noted
SUCCEEDED, ROLLED_BACK, RUNNING, INTERRUPTED = "succeeded", "rolled back", "running", "interrupted"
UNFINISHED, UNDECIDED = "unfinished", "running or interrupted"
PROVEN_LATER = "gates passed later"  # the result of a revision that a later run saw pass its gates


class Made(NamedTuple):
    """This is one revision. Its record has a payload only if no run is noted on it."""

    record: Record
    action: str
    chart: str | None
    target: int | None
    result: str


class ReleaseChange(NamedTuple):
    """This is all that one run did to one release."""

    key: Key
    origin: Origin
    made: tuple[Made, ...]  # oldest first
    position: Position = Position()

    @property
    def first_installed(self) -> bool:
        return self.origin.revision == 0

    @property
    def last(self) -> Made:
        return self.made[-1]

    @property
    def asked_for(self) -> Made:
        """This is the revision that the run was about, as against a conversion before it and a rollback after it."""
        return next((each for each in self.made if each.action != CONVERT), self.last)

    @property
    def result(self) -> str:
        if self.last is not self.asked_for and self.last.result in (OK, PROVEN_LATER):
            return ROLLED_BACK
        return UNFINISHED if self.last.action == CONVERT and maker_of(self.last.record) else self.last.result


class PastRun(NamedTuple):
    """A revision that no run is noted on stands as a run of its own, without `facts`."""

    kind: str  # DEPLOYMENT, ROLLBACK, UNDO, BY_HAND or UNRECORDED
    time: float  # by the server's clock
    changes: tuple[ReleaseChange, ...]  # a release comes after those that it needs
    facts: RunFacts | None = None
    is_running: bool | None = None  # None if nothing tells

    @property
    def id(self) -> str | None:
        return self.facts.id if self.facts else None

    @property
    def missing(self) -> int:
        """Counts the releases whose revisions are gone, or that a run which has not ended did not get to."""
        return max(self.facts.releases - len(self.changes), 0) if self.facts else 0

    @property
    def is_complete(self) -> bool:
        """Says whether all that the run set out to do was done and has passed its gates, if only in a repeat."""
        good = {each.key for each in self.changes if each.result in (OK, PROVEN_LATER)}
        if self.missing or len(good) < len(self.changes):
            return False
        return not self.facts or (not self.facts.skipped and good.issuperset(self.facts.failed))

    @property
    def outcome(self) -> str:
        if self.facts is None:
            return SUCCEEDED if self.changes[0].result == OK else self.changes[0].result
        if self.facts.ended is None:
            return {True: RUNNING, False: INTERRUPTED, None: UNDECIDED}[self.is_running]
        if not self.facts.failed:
            return SUCCEEDED
        return ROLLED_BACK if self.facts.is_rolled_back else FAILED


def past_runs(histories: Mapping[Key, History], own: Collection[Key]) -> list[PastRun]:
    """Returns the runs that changed the `own` releases, newest first, each with what it did to any other release."""
    noted: dict[str, list[tuple[Record, RunNote]]] = defaultdict(list)
    runs: dict[str, PastRun] = {}
    sequences: list[list[str]] = []
    wanted: set[str] = set()
    for key, history in histories.items():
        sequence = []
        for previous, record in zip((None, *history.records), history.records):
            notes = sorted(notes_on(record), key=lambda note: (note.action == WITNESS, note.at))
            if key in own and all(note.action == WITNESS for note in notes):
                sequence.append(f"{key}.{record.revision}")
                runs[sequence[-1]] = _without_note(record, previous)
            for note in notes:
                noted[note.run.id].append((record, note))
                sequence.append(note.run.id)
        sequences.append(sequence)
        if key in own:
            wanted.update(sequence)
    runs.update((name, _from_notes(found)) for name, found in noted.items() if name in wanted)
    return [runs[name] for name in _in_order(runs, sequences)][::-1]


def with_liveness(runs: Sequence[PastRun], holders: Mapping[str, bool]) -> Iterator[PastRun]:
    """`runs` has the newest first. `holders` says of each run that has a Lease whether it still renews it.

    Having no Lease proves nothing: a live run has none between two releases, or while it waits for an unchanged one.
    """
    later_hosts: set[str | None] = set()
    later_keys: set[Key] = set()
    for run in runs:
        if run.facts is None:
            yield run
            continue
        keys = {each.key for each in run.changes}
        is_followed = run.facts.author.host in later_hosts or not keys.isdisjoint(later_keys)
        is_over = is_followed or run.facts.was_stopped
        yield run._replace(is_running=holders.get(run.facts.holder, False if is_over else None))
        later_hosts.add(run.facts.author.host)
        later_keys.update(keys)


def kind_without_note(record: Record) -> str:
    """Helm copies our labels to a revision made by hand, but they then name another revision."""
    if record.stamp and record.stamp.revision == record.revision and stamp.ACTION in record.labels:
        return UNRECORDED
    if record.is_conversion:
        return UNRECORDED
    # With a note that is not true of it, the revision has only inherited what a killed run left on its target.
    has_stray_note = note_labels(record.labels) and not any(notes_on(record))
    return UNRECORDED if record.rolled_back_by and not has_stray_note else BY_HAND


def _from_notes(found: Sequence[tuple[Record, RunNote]]) -> PastRun:
    facts = max((note.run for _, note in found), key=lambda run: run.ended is not None or run.was_stopped)
    by_release: dict[Key, list[tuple[Record, RunNote]]] = defaultdict(list)
    for record, note in found:
        if note.action != WITNESS:
            by_release[record.key].append((record, note))
    changes = []
    for key, pairs in by_release.items():
        made = (Made(x, note.action, note.chart, note.target, _noted_result(note, x)) for x, note in pairs)
        first = pairs[0][1]
        changes.append(ReleaseChange(key, first.origin, tuple(made), first.position))
    changes.sort(key=lambda each: (each.position.rank, each.key))
    return PastRun(facts.author.kind, facts.started, tuple(changes), facts)


def _without_note(record: Record, previous: Record | None) -> PastRun:
    target = None
    with suppress(Failure):  # an old revision that cannot be read
        target = record.rolled_back_to
    is_install = record.revision == 1 or (previous is not None and previous.status == "uninstalled")
    action = "install" if is_install else "upgrade"
    if record.is_conversion:
        action = CONVERT
    made = Made(record, "rollback" if target else action, record.chart_label, target, _result(record))
    origin = Origin() if is_install else Origin(record.revision - 1, None, _chart(previous))
    created = seconds_at(record.secret["metadata"]["creationTimestamp"])
    return PastRun(kind_without_note(record), created, (ReleaseChange(record.key, origin, (made,)),))


def _chart(record: Record | None) -> str | None:
    if record is None:
        return None
    return next((note.chart for note in notes_on(record) if note.chart), None) or record.chart_label


def _noted_result(note: RunNote, record: Record) -> str:
    """A run that passes the gates of an existing revision leaves no note, but takes the revision's label away."""
    if note.result == NOT_PROVEN and record.is_good:
        return PROVEN_LATER
    return note.result or _result(record)


def _result(record: Record) -> str:
    """This is for a revision whose run has not noted its end. A later success makes a failed one superseded."""
    if record.status in PENDING and record.status != "uninstalling":
        return UNFINISHED
    if record.status == "failed" or record.was_failed:
        return FAILED
    return NOT_PROVEN if record.unproven else OK


def _in_order(runs: Mapping[str, PastRun], sequences: Iterable[Sequence[str]]) -> Iterator[str]:
    """Yields the oldest first. The revisions of a release prove an order, and the server's clock decides the rest."""
    earlier: dict[str, set[str]] = {name: set() for name in runs}
    later: dict[str, set[str]] = defaultdict(set)
    for sequence in sequences:
        known = [name for name in sequence if name in runs]
        for first, second in zip(known, known[1:]):
            if first != second:
                earlier[second].add(first)
                later[first].add(second)
    ready = sorted((runs[name].time, name) for name in runs if not earlier[name])
    while earlier:
        if not ready:  # two runs at the same time took their releases in different orders
            ready = [min((runs[name].time, name) for name in earlier)]
        _, name = heapq.heappop(ready)
        del earlier[name]
        yield name
        for each in later[name] & earlier.keys():
            earlier[each].discard(name)
            if not earlier[each]:
                heapq.heappush(ready, (runs[each].time, each))
