"""Takes the release's Lease, waits for other operations to end, and tells whether the plan still holds."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..._base.errors import Failure
from ..._change.changes import Change, Deferred, Deploy, Keep
from ..._kube import lease
from ..._kube.cluster import Cluster
from ..._model.policy import ReleasePolicy
from ..._model.record import PENDING
from ..._plan.pending import foreign_operation
from ..._render.capabilities import capabilities_digest
from ..context import Run
from ..revisions import Revisions

_POLL = 1


@contextmanager
def lock(revisions: Revisions, policy: ReleasePolicy, run: Run) -> Iterator[None]:
    """Within the block no live operation holds the release. A dead one's revision is still pending."""
    with lease.locked(run.cluster.api, revisions.key, policy.helm.timeout, run.warn) as held:
        revisions.locked = held
        _wait_until_not_pending(revisions, policy, run)
        revisions.undo_edits()  # a killed run may have left some
        yield


def is_stale(change: Change, needs_have_run: bool, cluster: Cluster) -> bool:
    """Says whether the release must be planned again under the lock, although it has not moved."""
    if isinstance(change, Deploy):
        # Any value may look something up through `tpl`, so only a new render tells what the chart now gives.
        return needs_have_run or change.rendered.generated
    if isinstance(change, Keep) and needs_have_run and change.release.inputs and change.capabilities:
        cluster.rediscover()  # the releases that it needs may have brought an API
        return capabilities_digest(change.release.inputs, cluster) != change.capabilities
    return isinstance(change, Deferred)


def _wait_until_not_pending(revisions: Revisions, policy: ReleasePolicy, run: Run) -> None:
    timeout, patience = policy.helm.timeout, policy.take_over_after
    api, deadline = run.cluster.api, time.monotonic() + timeout
    while True:
        latest = revisions.reread().latest
        # We hold the Lease, so the run of ours that made a claim is dead, and its Helm with it.
        if latest is None or latest.status not in PENDING or (revisions.locked and latest.claimed):
            return
        age = api.now() - latest.written_at
        if patience is not None and age > patience:
            run.warn(f"Release {revisions.key}: took over revision {latest.revision}, left {latest.status}.")
            return
        # Waiting for an operation that has already been silent for that long would be in vain.
        if time.monotonic() > deadline or (patience is None and age > timeout):
            raise Failure(foreign_operation(latest, patience, api.now()))
        api.runner.pause(_POLL)
