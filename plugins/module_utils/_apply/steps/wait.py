"""Waits for the conditions of wait_for, on which the release's dependants count."""

from __future__ import annotations

from ..._kube.waiting import wait_for_conditions
from ..operation import Operation


def wait(operation: Operation) -> None:
    if not operation.plan.deploys:  # no failure can call for a rollback, so the Lease is free for others
        operation.exit_stack.close()
    wait_for_conditions(operation.policy.wait_for, operation.policy.helm.timeout, operation.cluster)
