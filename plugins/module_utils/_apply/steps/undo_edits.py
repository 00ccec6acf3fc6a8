"""Takes back the edits of stored manifests that a killed run left."""

from __future__ import annotations

from ..operation import Operation


def undo_edits(operation: Operation) -> None:
    if operation.revisions.undo_edits(operation.history):
        operation.start_from(operation.reread())
