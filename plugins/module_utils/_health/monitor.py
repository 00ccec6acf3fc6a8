"""Remembers what has been seen of one release during a run, for the waits and for the diagnosis of a failure."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from .._model.clock import seconds_at
from .._model.manifest import Object, Ref, dig, is_custom
from .._model.policy import ReleasePolicy
from .._model.record import Key
from .conditions import PROGRESSING, Health
from .custom import has_reported
from .diagnosis import Logs
from .mirror import Mirror
from .rollout import Unready
from .rules import has_health

TIME_TO_REPORT = 10  # seconds for the operator of a new or changed custom resource
_SILENT = Health(PROGRESSING, "its controller has not reported yet")


class Monitor:
    def __init__(self, key: Key, policy: ReleasePolicy, mirror: Mirror, say: Callable[[str], None]) -> None:
        self.key, self.policy, self.mirror, self.cluster = key, policy, mirror, mirror.cluster
        self.started = self.cluster.api.now() // 1  # the server's timestamps are whole seconds
        self.logs: Logs = {}  # of the hooks that failed
        self._say, self._shown = say, ""
        self.awaited: Sequence[Unready] = ()  # what the last look found to be in the way
        self.before: dict[Ref, Object | None] = {}  # the objects as they stood before this run wrote them
        self._report_due: dict[Ref, float] = {}

    def show(self, unready: Sequence[Unready]) -> None:
        """Tells the user what the release waits for, whenever that changes."""
        self.awaited = unready
        line = f"{unready[0]}{f' (and {len(unready) - 1} more)' if unready[1:] else ''}" if unready else ""
        if line and line != self._shown:
            self._shown = line
            self._say(f"{self.key}: {line}")

    def remember(self, objects: Iterable[Object]) -> None:
        """Notes how each of these objects stands before it is written, if a wait is to follow."""
        if not (self.policy.helm.wait or self.policy.wait_for):
            return
        pairs = self.cluster.identify(objects, self.key.namespace)
        self.before = self.cluster.live(pair for pair in pairs if has_health(pair[0]))
        self._report_due = {}

    def ignores(self, ref: Ref) -> bool:
        return any(rule.covers(ref) for rule in self.policy.wait_ignore)

    def is_untouched(self, unready: Unready) -> bool:
        return unready.ref in self.before and _definition(self.before[unready.ref]) == _definition(unready.live)

    def is_silent(self, ref: Ref, item: Object | None) -> bool:
        """Says whether this run has made or changed a custom resource, and its operator has yet to answer."""
        if not (item and is_custom(ref.group) and self.cluster.has_status(item)):
            return False
        is_new = seconds_at(item["metadata"]["creationTimestamp"]) >= self.started  # its name may be random
        before = self.before.get(ref, None if is_new else item) or {}
        return _generation(before) != _generation(item) and not has_reported(item, before)

    def yet_to_report(self, live: Mapping[Ref, Object | None], now: float) -> list[Unready]:
        """Returns the silent resources that still have time, which starts when they are first asked about."""
        for ref, item in live.items():
            if self.is_silent(ref, item):
                self._report_due.setdefault(ref, now + TIME_TO_REPORT)
            elif ref in self._report_due:
                self._report_due[ref] = now  # for good, since the status may come back to what it was
        return [Unready(ref, item, _SILENT) for ref, item in live.items() if now < self._report_due.get(ref, now)]


def _generation(item: Object) -> object:
    return dig(item, "metadata", "uid"), dig(item, "metadata", "generation")


def _definition(item: Object | None) -> object:
    """Returns what tells whether Helm has changed an object. An autoscaler's change of the replicas does not count."""
    return item and (item["metadata"]["uid"], dig(item, "spec", "template") or item.get("spec"))
