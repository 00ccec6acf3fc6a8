"""Writes the lines that end a deployment: what changed, where, and to which revision."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

from .._apply.outcome import Outcome
from .._base.errors import Failure
from .._base.text import one_line, table
from .._change.decide import NONE
from .._kube.kubeconfig import Destination
from .description import chart_of


def outcome_table(outcomes: Collection[Outcome], destination: Destination, is_preview: bool) -> list[str]:
    """The releases that needed nothing, or could not start, are only counted, unless the whole run was taken back."""
    if any(each.standing for each in outcomes):
        header = ("RELEASE", "NAMESPACE", "ACTION", "RESULT", "REVISION", "CHART", "NOW")
        return [one_line(f"Cluster: {destination}"), *table([header, *map(_standing_row, outcomes)])]
    started = [each for each in outcomes if not each.blocker]
    idle = [each for each in started if _is_idle(each)]
    others = [each for each in started if not _is_idle(each)]
    if not others:
        return [one_line(f"No change on {destination}. {_unchanged(idle)}")]
    rows: list[tuple[str, ...]]
    if is_preview:
        heading = f"A real run would do this on {destination}:"
        rows = [("RELEASE", "NAMESPACE", "ACTION", "REASON"), *map(_preview_row, others)]
    else:
        heading = f"Cluster: {destination}"
        rows = [("RELEASE", "NAMESPACE", "ACTION", "REVISION", "CHART", "TIME", "RESULT"), *map(_row, others)]
    lines = [one_line(heading), *table(rows)]
    if skipped := len(outcomes) - len(started):
        lines.append("1 release was skipped." if skipped == 1 else f"{skipped} releases were skipped.")
    if idle:
        lines.append(_unchanged(idle))
    return lines


def _is_idle(outcome: Outcome) -> bool:
    return outcome.plan.action == NONE and not (outcome.changed or outcome.error)


def _unchanged(idle: list[Outcome]) -> str:
    if len(idle) != 1:
        return f"{len(idle)} releases are unchanged."
    key, record = idle[0].plan.key, idle[0].history.current
    return f"Release {key} stays at revision {record.revision}." if record else f"Release {key} is not installed."


def _preview_row(outcome: Outcome) -> tuple[str, ...]:
    plan = outcome.plan
    return (plan.key.name, plan.key.namespace, plan.action, "; ".join(plan.change.decision.reasons))


def _row(outcome: Outcome) -> tuple[str, ...]:
    key, revision = outcome.plan.key, str(outcome.history.position[0] or "-")
    seconds = f"{outcome.seconds:.1f}s"
    return (key.name, key.namespace, outcome.plan.action, revision, _chart(outcome), seconds, str(outcome))


def _standing_row(outcome: Outcome) -> tuple[str, ...]:
    key, revision = outcome.plan.key, str(outcome.history.position[0] or "-")
    result = "skipped" if outcome.blocker else str(outcome)
    return (key.name, key.namespace, outcome.plan.action, result, revision, _chart(outcome), outcome.standing or "")


def _chart(outcome: Outcome) -> str:
    """After an uninstall, this is the chart that the release had."""
    if record := outcome.history.current or outcome.plan.history.current:
        with suppress(Failure):  # the record that cannot be read may be the very error
            return "{chart}-{chart_version}".format(**chart_of(record))
    return "-"
