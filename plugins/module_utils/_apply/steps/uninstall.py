"""Has Helm uninstall the release, without the objects that are to stay."""

from __future__ import annotations

from ..operation import Operation
from ..protect import deleting_only, protecting_shared_objects
from ..stale_hooks import delete_stale_hooks


def uninstall(operation: Operation) -> None:
    plan, latest = operation.plan, operation.history.current
    operation.changed = True
    if latest is None:  # only the history is left
        operation.commands.uninstall()
    else:
        delete_stale_hooks(plan.hooks, plan, operation.cluster, operation.writer)
        latest = operation.revisions.modernise_for_uninstall(latest, operation.claim("uninstalling", latest.revision))
        with protecting_shared_objects(operation), deleting_only(operation.verdicts, latest, (), operation):
            operation.commands.uninstall()
    operation.reread()
