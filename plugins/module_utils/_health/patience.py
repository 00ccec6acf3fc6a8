"""Decides when a rollout is given up before its timeout."""

from __future__ import annotations

from collections.abc import Sequence

from .._model.clock import seconds_at
from .conditions import FAILED, Health
from .pods import Trouble, container_statuses

_CRASHES = 2


class Patience:
    """It remembers since when each pod has been stuck. All times are by the server's clock."""

    def __init__(self, since: float, fail_fast_after: float | None) -> None:
        """The rollout began at `since`. Without `fail_fast_after`, only what can never succeed ends it."""
        self._since, self._limit = since, fail_fast_after
        self._stuck_since: dict[str, float] = {}
        self._earlier_crashes: dict[str, int] = {}

    def is_exhausted(self, health: Health, troubles: Sequence[Trouble], now: float) -> bool:
        if health.hopeless or any(each.hopeless for each in troubles):
            return True
        if self._limit is None:
            return False
        verdicts = [self._gives_up_on(each, self._limit, now) for each in troubles]  # each pod's clock must start
        return health.state == FAILED or any(verdicts)

    def _gives_up_on(self, trouble: Trouble, limit: float, now: float) -> bool:
        uid, is_new = (
            trouble.pod["metadata"]["uid"],
            seconds_at(trouble.pod["metadata"]["creationTimestamp"]) >= self._since,
        )
        # A pod that has run for months may have crashed many times before this rollout.
        earlier = self._earlier_crashes.setdefault(uid, 0 if is_new else _restarts(trouble) + 1)
        is_stuck = trouble.stuck and not 0 < trouble.crashes <= earlier  # its next start may find the cause gone
        if not is_stuck:
            self._stuck_since.pop(uid, None)
        stuck_for = now - self._stuck_since.setdefault(uid, now) if is_stuck else -1
        return trouble.crashes - earlier >= _CRASHES or stuck_for >= limit


def _restarts(trouble: Trouble) -> int:
    return max((int(each.get("restartCount", 0)) for each in container_statuses(trouble.pod)), default=0)
