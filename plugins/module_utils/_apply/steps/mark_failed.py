"""Leaves the revision that this run made failed, never pending, and not deployed if it was rejected."""

from __future__ import annotations

from ..._change.changes import Change
from ..revisions import Revisions


def mark_failed(change: Change, is_rejected: bool, revisions: Revisions) -> None:
    if is_rejected:
        revisions.fail_pending("Given up as not ready,")
        if revisions.latest.status == "deployed":
            revisions.fail_deployed(change.history.unfinished)
    elif revisions.latest.claimed:
        revisions.fail_pending()
