"""Says what became of one release."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .._model.health import Unhealthy
from .._model.record import History, Key
from .._plan.plan import ReleasePlan

if TYPE_CHECKING:
    from .._plan.guard import Verdict


@dataclass(frozen=True)
class Outcome:
    plan: ReleasePlan  # the one that was carried out, which may have been made again under the lock
    history: History
    changed: bool = False
    deleted: tuple[Verdict, ...] = ()
    error: str | None = None
    blocker: Key | None = None  # the failed release for whose sake this one was skipped
    seconds: float = 0
    unhealthy: Unhealthy | None = None  # None if the objects have not been read

    def __str__(self) -> str:
        if self.blocker:
            return f"skipped, because {self.blocker} failed"
        return "failed" if self.error else "changed" if self.changed else "ok"
