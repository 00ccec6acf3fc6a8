"""What a task returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._records.record import History, Key
from .decide import NONE, UPGRADE
from .plan import Plan
from .prepare import Entry
from .release import Release

if TYPE_CHECKING:
    from .guard import Verdict

Result = dict[str, Any]
SKIPPED = "skipped"


@dataclass
class Outcome:
    plan: Plan
    history: History
    changed: bool = False
    error: str | None = None
    blocker: Key | None = None
    seconds: float = 0
    deleted: Sequence[Verdict] = ()

    @property
    def verdict(self) -> str:
        if self.blocker:
            return f"skipped, because {self.blocker} failed"
        return "failed" if self.error else "changed" if self.changed else "ok"

    def result(self) -> Result:
        plan, latest = self.plan, self.history.latest
        return {
            **_blank(plan.release.key),
            "changed": self.changed,
            "failed": bool(self.error),
            "action": SKIPPED if self.blocker else plan.action,
            "reasons": [self.verdict] if self.blocker else list(plan.reasons),
            "revision": latest.revision if latest else 0,
            "status": latest.status if latest else "absent",
            "drift": [] if plan.deploys else [drift.report() for drift in plan.drift],
            "conversions": plan.rendition.conversions if plan.rendition else [],
            "kept_crds": [] if self.blocker else plan.kept_crds,
            "held_crds": [] if self.blocker else [each._asdict() for each in plan.held_crds],
            "deletes": [{"kind": x.ref.kind, "namespace": x.ref.namespace, "name": x.ref.name} for x in self.deleted],
            **({"msg": self.error} if self.error else {}),
            **({"blocked_by": self.blocker.name} if self.blocker else {}),
        }


Outcomes = Mapping[Release, Outcome]
_LISTS = ("drift", "conversions", "kept_crds", "held_crds", "deletes")


def _blank(key: Key) -> Result:
    lists: Result = {name: [] for name in ("reasons", "override_files", *_LISTS)}
    state = {"changed": False, "failed": False, "action": SKIPPED, "revision": None, "status": None}
    return {"name": key.name, "namespace": key.namespace, **state, **lists}


def entry_result(entry: Entry, outcomes: Outcomes) -> Result:
    results = [outcomes[each].result() for each in (*entry.releases, *entry.leftovers) if each in outcomes]
    files = {"override_files": entry.options["override_files"] if entry.present else []}
    if not results:
        return {**_blank(entry.key), **files, "reasons": ["not selected by only"]}
    if not entry.split:
        return {**results[0], **files}
    parent = next((each for each in results if each["name"] == entry.key.name), _blank(entry.key))
    actions = {each["action"] for each in results}
    return {
        **parent,
        **files,
        **{name: [item for each in results for item in each[name]] for name in _LISTS},
        "changed": any(each["changed"] for each in results),
        "failed": any(each["failed"] for each in results),
        "action": actions.pop() if len(actions) == 1 else _overall(actions, entry),
        "reasons": [f"{each['name']}: {reason}" for each in results for reason in each["reasons"]],
        "releases": [{**each, **files} for each in results],
    }


def _overall(actions: set[str], entry: Entry) -> str:
    done = actions - {NONE, SKIPPED}
    if not entry.present or (len(done) == 1 and (NONE not in actions or done == {"repair"})):
        return done.pop() if done else NONE
    return UPGRADE if done else NONE


def summary(outcomes: Sequence[Outcome]) -> list[str]:
    rows = [("RELEASE", "NAMESPACE", "ACTION", "REVISION", "TIME", "RESULT")]
    for each in outcomes:
        key, revision = each.plan.release.key, str(each.history.position[0] or "-")
        rows.append((key.name, key.namespace, each.plan.action, revision, f"{each.seconds:.1f}s", each.verdict))
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]
