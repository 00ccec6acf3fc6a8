"""Remembers what has been seen of one release during a run, for the waits and for the diagnosis of a failure."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from .._model.manifest import Object, Ref, dig
from .._model.policy import ReleasePolicy
from .._model.record import Key
from .diagnosis import Logs
from .mirror import Mirror
from .rollout import Unready
from .rules import has_health


class Monitor:
    def __init__(self, key: Key, policy: ReleasePolicy, mirror: Mirror, say: Callable[[str], None]) -> None:
        self.key, self.policy, self.mirror, self.cluster = key, policy, mirror, mirror.cluster
        self.started = self.cluster.api.now() // 1  # the server's timestamps are whole seconds
        self.logs: Logs = {}  # of the hooks that failed
        self._say, self._shown = say, ""
        self._before: dict[Ref, object] = {}

    def show(self, unready: Sequence[Unready]) -> None:
        """Tells the user what the release waits for, whenever that changes."""
        line = f"{unready[0]}{f' (and {len(unready) - 1} more)' if unready[1:] else ''}" if unready else ""
        if line and line != self._shown:
            self._shown = line
            self._say(f"{self.key}: {line}")

    def remember(self, objects: Iterable[Object]) -> None:
        """Notes what defines each of these objects before Helm starts."""
        pairs = self.cluster.identify(objects, self.key.namespace)
        live = self.cluster.live(pair for pair in pairs if has_health(pair[0]))
        self._before = {ref: _definition(item) for ref, item in live.items()}

    def is_untouched(self, unready: Unready) -> bool:
        return unready.ref in self._before and self._before[unready.ref] == _definition(unready.live)


def _definition(item: Object | None) -> object:
    """Returns what tells whether Helm has changed an object. An autoscaler's change of the replicas does not count."""
    return item and (item["metadata"]["uid"], dig(item, "spec", "template") or item.get("spec"))
