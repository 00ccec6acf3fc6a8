"""What is left to do for a release that needs no new revision."""

from __future__ import annotations

from contextlib import suppress

from .._cluster.api import ApiFailure
from .._cluster.waiting import pass_gates
from .._records.stamp import Stamp
from .context import Context
from .plan import Plan


def confirm(plan: Plan, context: Context) -> None:
    """Records it as ours, by labels alone, and waits for what its dependants count on."""
    release, latest = plan.release, plan.history.current
    if release.fingerprint and latest:
        with suppress(ApiFailure):  # then the next run compares again
            labels = Stamp(latest.revision, release.fingerprint, plan.capabilities).labels()
            context.store.label(latest, labels)
            context.store.mark(plan.history, release.marks)
        pass_gates(release.policy.gates, release.policy.manner.timeout, context.cluster, context.bench)
