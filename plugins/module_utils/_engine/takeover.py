"""Frees a release that an operation left pending, once it is sure that the operation is over."""

from __future__ import annotations

import time

from .._errors import Failure
from .._records.record import PASSING, History, Record
from .context import Context
from .release import Release

_POLL = 1


def settled(release: Release, locked: bool, context: Context) -> History:
    """The history, as soon as no live operation holds the release. Its latest revision may still be pending."""
    timeout, patience = release.policy.manner.timeout, release.policy.take_over_after
    deadline = time.monotonic() + timeout
    while True:
        history = context.store.reread(release.key)
        latest = history.latest
        # We hold the Lease, so the run of ours that made a claim is dead, and its Helm with it.
        if latest is None or latest.status not in PASSING or (locked and latest.claimed):
            return history
        age = context.cluster.api.now() - latest.written_at
        if patience is not None and age > patience:
            context.bench.warn(f"Release {release.key}: took over revision {latest.revision}, left {latest.status}.")
            return history
        # Waiting for an operation that has already been silent for that long would be in vain.
        if time.monotonic() > deadline or (patience is None and age > timeout):
            raise Failure(foreign_operation(latest, patience, context))
        context.bench.runner.pause(_POLL)


def foreign_operation(record: Record, patience: float | None, context: Context) -> str:
    age = max(0, round(context.cluster.api.now() - record.written_at))
    advice = (
        "If that Helm is dead, set take_over_after, such as 30m, and run again."
        if patience is None
        else f"It is taken over when it is older than take_over_after, {patience:g} s."
    )
    return f"Revision {record.revision} has been {record.status} for {age} s, under a Helm that is not ours. {advice}"


def unlock(history: History, context: Context) -> History:
    """Helm goes on from a failed revision. A rollback would unlock it too, but delete the revision's new volumes."""
    latest = history.latest
    if latest is None or latest.status not in PASSING:
        return history
    failed = context.store.save(latest.with_status("failed", f"Interrupted while {latest.status}"))
    return History((*history.records[:-1], failed))
