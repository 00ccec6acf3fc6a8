"""Describes past runs, as release_info returns them and the playbook `history` prints them."""

from __future__ import annotations

from typing import Any

from .._model import stamp
from .._model.clock import timestamp_of
from .._model.run_note import Author
from .._runs.past import PastRun, ReleaseChange


def run_report(run: PastRun) -> dict[str, Any]:
    facts = run.facts
    author = facts.author if facts else Author()
    return {
        "id": run.id,
        "type": run.kind,
        "undoes": author.undoes,
        "started": _time(run.time),
        "ended": _time(facts.ended) if facts and facts.ended else None,
        "user": author.user,
        "cluster_user": facts.cluster_user if facts else None,
        "host": author.host,
        "record": dict(author.record),
        "outcome": run.outcome,
        "changes": list(map(_change, run.changes)),
        "failures": [key._asdict() for key in facts.failed] if facts else [],
        "removed": [key._asdict() for key in facts.removed] if facts else [],
        "more_removed": facts.more_removed if facts else 0,
        "missing": run.missing,
    }


def _change(change: ReleaseChange) -> dict[str, Any]:
    made = change.asked_for
    return {
        **change.key._asdict(),
        "umbrella": change.last.record.labels.get(stamp.UMBRELLA),
        "action": made.action,
        "from_revision": change.origin.revision,
        "revisions": [each.record.revision for each in change.made],
        "rollback_to": change.last.target,
        "from_chart": change.origin.chart,
        "to_chart": made.chart,
        "result": change.result,
    }


def _time(seconds: float) -> str:
    return timestamp_of(seconds).partition(".")[0] + "Z"
