"""Runs the chart's tests. Helm notes their results in the revision, where the next run reads them."""

from __future__ import annotations

from ..._base.errors import Failure
from ..._model.manifest import objects_of
from ..operation import Operation
from ..stale_hooks import delete_blocking_hooks
from ..watch import watching


def test(operation: Operation) -> None:
    record = operation.history.records[-1]
    if not record.tests:
        operation.run.warn(f"Release {operation.key}: test is set, but its chart has no tests.")
        return
    operation.changed = True
    operation.run.say(f"{operation.key}: tests started")
    delete_blocking_hooks(record.tests, objects_of(record.tests), operation.plan, operation.cluster, operation.writer)
    try:
        with watching(operation, record.revision, record.tests):
            operation.commands.test()
    except Failure as error:
        operation.rejected = True
        raise Failure(f"The tests of revision {record.revision} did not pass: {error}") from None
    operation.reread()
