"""Keeps the archives that a run has downloaded beside the revisions that were made of them."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from contextlib import suppress

from .._base.errors import Failure
from .._base.threads import in_parallel
from .._files.archive_cache import cache_archives
from .._helm.store import Store
from .._kube import lease
from .._kube.cluster import Cluster
from .._kube.writer import ClusterWriter
from .._model.archives import archives_in, fitting
from .._model.record import History, Key
from .._plan.resolve import Stack, StackEntry
from .outcome import Outcome
from .revisions import Revisions


def keep_archives(stack: Stack, outcomes: Mapping[Key, Outcome], cluster: Cluster, store: Store) -> None:
    """A split umbrella's archive goes to the parent. Whatever fails here only costs the next run a download."""

    def keep(entry: StackEntry) -> None:
        key, used = entry.request.key, entry.request.sources.chart.archives.used
        history = outcomes[key].history if key in outcomes else store.history(key)
        revisions = Revisions(key, history, store, cluster, ClusterWriter(cluster))
        if _lacking(history, used):
            # Another run that holds the Lease may be editing the record, and must not meet a conflict.
            with suppress(Failure), lease.locked(cluster.api, key, 0, (), lambda _warning: None):
                if wanted := _lacking(revisions.reread(), used):
                    revisions.hold_archives(wanted)
        held = archives_in(revisions.latest) if revisions.history.latest else {}
        cache_archives({name: content for name, content in used.items() if name not in held})

    def has_succeeded(entry: StackEntry) -> bool:
        return not any(outcomes[each.key].error or outcomes[each.key].blocker for each in entry.releases)

    downloading = [x for x in stack.entries if x.request.present and x.request.sources.chart.archives.used]
    in_parallel(keep, filter(has_succeeded, downloading))


def _lacking(history: History, used: Mapping[str, bytes]) -> dict[str, str]:
    """Returns all that the deployed revision is to hold, or nothing if it already does."""
    record = history.latest
    if not (record and record.status == "deployed"):
        return {}
    wanted = {key: base64.b64encode(content).decode() for key, content in fitting(record, used).items()}
    return {} if wanted.items() <= archives_in(record).items() else wanted
