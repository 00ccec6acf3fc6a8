"""The tester's own account of which revisions passed their gates. It reads no label of the collection's."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from .evidence import Evidence
from .history import UNDO, whole
from .layers import Reused
from .state import Revision

_GOOD, _REJECTED = "good", "rejected"


class Gates:
    """A revision with no verdict may count as good or not, as one whose run was killed before its gates."""

    def __init__(self) -> None:
        self._verdicts: dict[str, str] = {}  # Both are by the UID of the revision's record.
        self._saw: dict[str, Any] = {}

    def brief(self, seen: Evidence) -> None:
        releases = seen.before.releases
        candidates = {key: list(self.candidates(revisions)) for key, revisions in releases.items()}
        seen.last_good = {key: [each.number for each in found if each] for key, found in candidates.items()}
        seen.reusable = {key: self._reusable(found) for key, found in candidates.items()}
        seen.rejected = frozenset(
            (key, each.number)
            for key in releases
            for each in releases[key]
            if self._verdicts.get(each.uid) == _REJECTED
        )

    def record(self, seen: Evidence) -> None:
        for key in seen.before.releases.keys() - seen.after.releases.keys():
            for revision in seen.before.releases[key]:  # A kept history comes back with the next install.
                self._verdicts.pop(revision.uid, None)
        for key, revisions in seen.after.releases.items():
            head = revisions[-1]
            if head.status == "deployed" and "site" in seen.after.probes.get(key, ()):  # Manifests see no values.
                self._saw.setdefault(head.uid, json.loads(seen.after.probes[key]["site"]))
            added = seen.after.added_since(seen.before, key)
            for revision in added if key in seen.before.releases else added[-1:]:
                if verdict := _verdict(seen, key, revision):
                    self._verdicts[revision.uid] = verdict
            if seen.did_its_work and seen.step.action != UNDO and key in seen.step.keys:
                self._verdicts[head.uid] = _GOOD

    def candidates(self, revisions: Sequence[Revision]) -> Iterator[Revision | None]:
        """Yields the revisions that may be the last good one, newest first, and None if there may be none."""
        for revision in reversed(revisions):
            verdict = self._verdicts.get(revision.uid)
            if revision.status in ("deployed", "superseded") and verdict != _REJECTED:
                yield revision
                if verdict == _GOOD:
                    return
        yield None

    def _reusable(self, candidates: Sequence[Revision | None]) -> list[Reused | None]:
        """The list is empty if what one of the candidates' charts saw is not known."""
        if any(each and each.uid not in self._saw for each in candidates):
            return []
        return [Reused(each.config, self._saw[each.uid]) if each else None for each in candidates]


def _verdict(seen: Evidence, key: str, revision: Revision) -> str | None:
    step = seen.step
    if seen.succeeded:
        return _GOOD
    if step.action != "deploy" or revision.is_rollback:
        return None
    # A failure that is planted in a split umbrella is its parent's, but its last release waits for wait_for.
    own = [release for release in step.active if release.key == key]
    if any(each.split and each.fails == "wait_for" and each.subcharts for each in own):
        return None
    planted = any(map(step.failure, own))
    if planted or revision.status == "failed":
        return _REJECTED
    return _GOOD if revision.status == "deployed" and whole(key) == key and not seen.act.killed else None
