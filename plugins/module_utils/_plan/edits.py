"""Compares the edits of a release's layers with the values that are deployed."""

from __future__ import annotations

from .._base.errors import Failure, Warn
from .._model.layers import Values
from .._model.manifest import dig
from .._model.record import Record


def refuse_reread_keys(values: Values, deployed: Record | None) -> None:
    """Helm stores no edit. So a stored key with a sign is a plain key, which the chart would now lose."""
    stored = deployed.payload.get("config") if deployed and values.edits else None
    for path, place in values.edits.items():
        parent = dig(stored, *path[:-1])
        if isinstance(parent, dict) and path[-1] in parent:
            raise Failure(
                f'{place}: The deployed values have the plain key "{path[-1]}", but this would now be an edit of '
                f'"{path[-1][:-1]}". To keep the key, put = after the key of the map that holds it, or set it with '
                "--set-json. If you mean an edit, deploy once without this key."
            )


def warn_of_idle_removals(values: Values, warn: Warn) -> None:
    """The deployed list cannot tell a typo from an entry that an earlier run removed, so neither is refused."""
    for place in values.idle_removals:
        warn(
            f"{place}: The reused list has no such entry, so nothing is removed. Correct the entry, or delete it if "
            "an earlier run removed it."
        )
