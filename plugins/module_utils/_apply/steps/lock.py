"""Takes the release's Lease, waits for other operations to end, and plans again if the plan no longer holds."""

from __future__ import annotations

import time

from ..._base.errors import Failure
from ..._kube import lease
from ..._model.record import PENDING, History
from ..._plan.capabilities import capabilities_digest
from ..._plan.decide import ReleaseState
from ..._plan.pending import foreign_operation
from ..operation import Operation

_POLL = 1


def lock(operation: Operation) -> None:
    run, plan = operation.run, operation.plan
    held = lease.locked(run.cluster.api, plan.key, operation.policy.helm.timeout, run.dead_runs, run.warn)
    operation.locked = operation.exit_stack.enter_context(held)
    history = _wait_until_not_pending(operation)
    operation.start_from(history)
    # Any value may look something up through `tpl`, so only a new render tells what the chart now gives.
    is_stale = plan.deploys and (operation.needs_have_run or not plan.rendered or plan.rendered.generated)
    if is_stale or not plan.expects(history) or has_new_capabilities(operation):
        operation.plan_again()
    if operation.plan.decision.state == ReleaseState.HAS_NEW_OWNER:
        run.warn(f"Release {plan.key} was taken over while this run waited, so it is not removed.")


def has_new_capabilities(operation: Operation) -> bool:
    """A release that needed no revision may need one once the releases that it needs have brought an API."""
    inputs, before = operation.plan.release.inputs, operation.plan.observed.capabilities
    if not (operation.needs_have_run and inputs and before):
        return False
    operation.cluster.rediscover()
    return capabilities_digest(inputs, operation.cluster) != before


def _wait_until_not_pending(operation: Operation) -> History:
    """Returns the history once no live operation holds the release. A dead one's revision is still pending."""
    timeout, patience = operation.policy.helm.timeout, operation.policy.take_over_after
    api, deadline = operation.cluster.api, time.monotonic() + timeout
    while True:
        history = operation.reread()
        latest = history.latest
        # We hold the Lease, so the run of ours that made a claim is dead, and its Helm with it.
        if latest is None or latest.status not in PENDING or (operation.locked and latest.claimed):
            return history
        age = api.now() - latest.written_at
        if patience is not None and age > patience:
            operation.run.warn(f"Release {operation.key}: took over revision {latest.revision}, left {latest.status}.")
            return history
        # Waiting for an operation that has already been silent for that long would be in vain.
        if time.monotonic() > deadline or (patience is None and age > timeout):
            raise Failure(foreign_operation(latest, patience, api.now()))
        api.runner.pause(_POLL)
