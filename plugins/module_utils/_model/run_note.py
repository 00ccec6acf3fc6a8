"""What a run notes about itself on a revision. docs/architecture.md describes the format.

Only labels are stored with a revision from its first moment, and outlive Helm's own updates of it. A label holds 63
letters and digits, so a note is compressed and spread over several.
"""

from __future__ import annotations

import base64
import json
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from .clock import seconds_at
from .record import Key, Record
from .stamp import RUN

DEPLOYMENT, ROLLBACK, UNDO = "deployment", "rollback", "undo"  # the kinds of run; release_rollback is a ROLLBACK
CONVERT = "convert"  # the action of the revision that restates the one before in the APIs now served
WITNESS = "witness"  # the action on a revision that only carries the note of a run which made none
OK, FAILED, NOT_PROVEN = "ok", "failed", "gates not passed"  # a revision's results

_HEAD = re.compile(rf"{re.escape(RUN)}([a-z0-9]+)")
_LABEL_LENGTH = 63
_LONGEST_NOTE = 1 << 16
_ROLLBACK_STARTS_WITHIN = 120  # seconds


class Author(NamedTuple):
    """This much is known of a run before it connects."""

    kind: str = DEPLOYMENT
    user: str | None = None  # on the controller
    host: str | None = None  # of the inventory
    record: Mapping[str, str] = {}
    undoes: str | None = None  # the id of the run that an UNDO takes back
    rolls_back_all: bool = False  # it has rollback_all_on_failure


class RunFacts(NamedTuple):
    """These are the same on all revisions of a run. Until it has `ended`, `releases` and `removed` are its plan."""

    id: str
    author: Author
    cluster_user: str | None
    started: float  # by the server's clock, as are all times here
    holder: str  # how the run's Leases name it
    releases: int  # how many get a revision
    removed: tuple[Key, ...] = ()
    more_removed: int = 0  # beyond those that a note has room for
    ended: float | None = None
    failed: tuple[Key, ...] = ()  # the first of the releases that failed, with or without a revision
    is_rolled_back: bool = False  # it failed, and took back all that it had changed
    goal: str | None = None  # a digest of all its releases' inputs, which a repeat of the run has too
    was_stopped: bool = False  # its playbook ended before its work did, so it never has `ended`
    skipped: int = 0  # how many releases that were to change never started, after a failure


class Origin(NamedTuple):
    """Says where a release stood before a run's first revision of it."""

    revision: int = 0  # the latest, which may have failed; 0 if the release was not installed
    good: int | None = None  # the last that had passed its gates
    chart: str | None = None  # of `revision`, as name-version


class Position(NamedTuple):
    """Says where a release stood in a run's order. Names would not fit: a release may need hundreds of others."""

    number: int = 0  # among the run's releases
    needed: int = 0  # has the bit of each release's number that came before it, however indirectly

    @property
    def rank(self) -> int:
        """A release has a higher rank than each release that it needs."""
        return bin(self.needed).count("1")

    def needs(self, other: Position) -> bool:
        return self.rank > other.rank and bool(self.needed >> other.number & 1)


class RunNote(NamedTuple):
    run: RunFacts
    revision: int  # the only one that the note is true of, since Helm copies labels to later ones
    action: str  # install, upgrade, rollback, CONVERT or WITNESS
    at: float
    origin: Origin = Origin()
    position: Position = Position()
    chart: str | None = None  # as name-version
    target: int | None = None  # of a rollback
    result: str | None = None  # None until the run has ended
    took_from: tuple[Key, ...] = ()  # the releases whose objects this one took over

    def labels(self) -> dict[str, str]:
        run = {**self.run._asdict(), "author": self.run.author._asdict()}
        text = json.dumps({**self._asdict(), "run": run, "origin": self.origin._asdict()}, separators=(",", ":"))
        packed = base64.b32encode(zlib.compress(text.encode(), 9)).decode().rstrip("=")
        parts = [packed[start : start + _LABEL_LENGTH] for start in range(0, len(packed), _LABEL_LENGTH)]
        head = RUN + self.run.id
        return {head: f"{self.revision}.{len(parts)}", **{f"{head}.{n}": part for n, part in enumerate(parts)}}


def note_labels(labels: Mapping[str, str], run: str | None = None) -> list[str]:
    """Returns the names of the labels that hold the note of that run, or any note."""
    return [x for x in labels if x.startswith(RUN) and run in (None, x.removeprefix(RUN).partition(".")[0])]


def stray_labels(record: Record) -> list[str]:
    """Returns the names of the labels that hold a note which is not true of the revision."""
    true = {name for note in notes_on(record) for name in note_labels(record.labels, note.run.id)}
    return [name for name in note_labels(record.labels) if name not in true]


def notes_on(record: Record) -> Iterator[RunNote]:
    """Yields the notes that are true of the revision. It needs no payload."""
    for name, value in record.labels.items():
        head = _HEAD.fullmatch(name)
        revision, _, count = value.partition(".")
        if head and revision == str(record.revision):
            with suppress(KeyError, ValueError, TypeError, AttributeError, zlib.error):  # someone has edited a label
                note = _unpacked("".join(record.labels[f"{name}.{n}"] for n in range(int(count))))
                if not _was_left_behind(note, record):
                    yield note


def maker_of(record: Record) -> RunNote | None:
    return next((note for note in notes_on(record) if note.action != WITNESS), None)


def _was_left_behind(note: RunNote, record: Record) -> bool:
    """A rollback's note waits on its target. If the run is killed just then, a later rollback by hand copies it."""
    created = seconds_at(record.secret["metadata"]["creationTimestamp"])
    return note.target is not None and note.run.ended is None and created > note.at + _ROLLBACK_STARTS_WITHIN


def _unpacked(packed: str) -> RunNote:
    compressed = base64.b32decode(packed + "=" * (-len(packed) % 8))
    note = json.loads(zlib.decompressobj().decompress(compressed, _LONGEST_NOTE))
    run = _known(note["run"], RunFacts._fields)
    run["author"] = Author(**_known(run["author"], Author._fields))
    for name in ("removed", "failed"):
        run[name] = tuple(Key(*each) for each in run[name])
    origin = Origin(**_known(note["origin"], Origin._fields))
    parts = {"run": RunFacts(**run), "origin": origin, "position": Position(*note["position"])}
    took_from = tuple(Key(*each) for each in note.get("took_from", ()))
    return RunNote(**{**_known(note, RunNote._fields), **parts, "took_from": took_from})


def _known(stored: Mapping[str, Any], fields: tuple[str, ...]) -> dict[str, Any]:
    """A later version may note more."""
    return {name: value for name, value in stored.items() if name in fields}
