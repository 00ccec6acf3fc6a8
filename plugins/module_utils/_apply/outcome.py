"""Says what became of one release."""

from __future__ import annotations

from dataclasses import dataclass

from .._change.changes import Keep
from .._change.decide import NONE
from .._crds.update import HeldCrd
from .._deletion.guard import Verdict
from .._health.rules import Unhealthy
from .._model.record import History, Key
from .._plan.plan import ReleasePlan
from .._plan.refusals import NotValidated


@dataclass(frozen=True)
class Outcome:
    plan: ReleasePlan  # the one that was carried out, which may have been made again under the lock
    history: History
    not_validated: tuple[NotValidated, ...]
    changed: bool = False
    deleted: tuple[Verdict, ...] = ()
    held_crds: tuple[HeldCrd, ...] = ()
    error: str | None = None
    blocker: Key | None = None  # the failed release for whose sake this one was skipped
    seconds: float = 0
    unhealthy: Unhealthy | None = None  # None if the objects have not been read
    is_unready: bool = False  # it failed only at its waits or tests, with all its objects written
    rolled_back_to: int | None = None  # after the run had failed, by rollback_all_on_failure
    standing: str | None = None  # where that option has left the release, in words

    @classmethod
    def expected(cls, plan: ReleasePlan) -> Outcome:
        """Returns what a preview reports."""
        change, changed = plan.change, plan.action != NONE
        unhealthy = change.unhealthy if isinstance(change, Keep) else None
        found = (plan.validation.not_validated, changed, plan.deletes, change.held_crds)
        return cls(plan, plan.history, *found, unhealthy=unhealthy)

    def __str__(self) -> str:
        if self.blocker:
            return f"skipped, because {self.blocker} failed"
        return "failed" if self.error else "changed" if self.changed else "ok"
