"""Waits until the release is ready, and for the conditions of wait_for. Its tests and its dependants count on both."""

from __future__ import annotations

from ..._kube.waiting import wait_for_conditions
from ..._plan.plan import Step
from ..operation import Operation
from ..readiness import NotReady, wait_until_ready


def wait(operation: Operation) -> None:
    if operation.plan.steps[-1] == Step.WAIT:  # nothing that follows needs the Lease
        operation.exit_stack.close()
    try:
        if operation.policy.helm.wait:
            wait_until_ready(operation)
    except NotReady as error:
        operation.rejected, operation.blamed = True, error.worst
        raise
    if operation.policy.wait_for:
        wait_for_conditions(operation.policy.wait_for, operation.policy.helm.timeout, operation.cluster)
