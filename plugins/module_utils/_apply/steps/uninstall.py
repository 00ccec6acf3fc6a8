"""Has Helm uninstall the release, with the objects that are to stay marked so."""

from __future__ import annotations

from ..operation import Operation
from ..protect import protecting
from ..stale_hooks import delete_stale_hooks


def uninstall(operation: Operation) -> None:
    plan, latest = operation.plan, operation.history.current
    operation.changed = True
    if latest is None:  # only the history is left
        operation.commands.uninstall()
    else:
        hooks = [each for each in latest.hooks if each.hooks & {"pre-delete", "post-delete"}]
        delete_stale_hooks(hooks, plan, operation.cluster, operation.writer)
        going = {each.ref for each in operation.verdicts if not each.stays}
        claimed = latest.edited(operation.claim("uninstalling", latest.revision))
        with (
            protecting(plan, [], operation.cluster, operation.writer),
            operation.revisions.keeping_all_but(going, claimed),
        ):
            operation.commands.uninstall()
    operation.reread()
