"""Runs the chart's tests. Helm notes their results in the revision, where the next run reads them."""

from __future__ import annotations

from ..._base.errors import Failure, Warn
from ..._change.changes import Change
from ..._health.readiness import Rejected
from ..._health.watch import watching
from ..._model.manifest import objects_of
from ..context import Tools
from ..stale_hooks import delete_blocking_hooks


def test(change: Change, tools: Tools, warn: Warn) -> None:
    record = tools.revisions.latest
    delete_blocking_hooks(record.tests, objects_of(record.tests), change, tools.cluster, tools.writer)
    try:
        with watching(tools.monitor, record.revision, record.tests, warn) as watch:
            tools.commands.test(watch)
    except Failure as error:
        blamed = error.blamed if isinstance(error, Rejected) else None
        raise Rejected(f"The tests of revision {record.revision} did not pass: {error}", blamed) from None
    tools.revisions.reread()
