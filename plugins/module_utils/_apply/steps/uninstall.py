"""Has Helm uninstall the release, without the objects that are to stay."""

from __future__ import annotations

from collections.abc import Sequence

from ..._change.changes import Uninstall
from ..._deletion.guard import Verdict
from ..context import Tools
from ..protect import deleting_only, protecting_shared_objects
from ..stale_hooks import delete_stale_hooks


def uninstall(change: Uninstall, verdicts: Sequence[Verdict], tools: Tools) -> None:
    if tools.revisions.history.current is None:  # only the history is left
        tools.commands.uninstall()
    else:
        delete_stale_hooks(change.hooks, change, tools.cluster, tools.writer)
        tools.revisions.modernise_for_uninstall()
        with (
            protecting_shared_objects(change, tools.cluster, tools.writer),
            deleting_only(verdicts, tools.revisions.latest, (), tools),
        ):
            tools.commands.uninstall()
    tools.revisions.reread()
