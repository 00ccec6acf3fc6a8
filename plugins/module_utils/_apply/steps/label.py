"""Records a release that needs no new revision as ours, and its secret keys, by labels alone."""

from __future__ import annotations

from contextlib import suppress

from ..._change.changes import Keep
from ..._kube.api import ApiFailure
from ..._secrets.given import secret_paths
from ..revisions import Revisions


def label(change: Keep, revisions: Revisions) -> None:
    with suppress(ApiFailure):  # then the next run compares again
        revisions.label(revisions.latest, change.labels)
        revisions.mark(change.release.marks, secret_paths(change.release))
    with suppress(ApiFailure):  # another host may have been quicker with the labels above
        revisions.note_hosts(change.host_labels)
