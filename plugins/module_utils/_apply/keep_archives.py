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
from .._model.record import Key, Record
from .._plan.resolve import Stack, StackEntry
from .outcome import Outcome
from .revisions import Revisions


def keep_archives(stack: Stack, outcomes: Mapping[Key, Outcome], cluster: Cluster, store: Store) -> None:
    """A split umbrella's archive goes to the parent. Whatever fails here only costs the next run a download."""

    def keep(entry: StackEntry) -> dict[str, bytes]:
        """Returns the archives that the record does not hold."""
        key, source = entry.request.key, entry.request.sources.chart
        has_failed = any(outcomes[each.key].error or outcomes[each.key].blocker for each in entry.releases)
        # A failure leaves the earlier chart deployed, but a rollback or an edit of the record has dropped its archive.
        archives = source.archives.held() if has_failed else source.archives.worth_keeping
        history = outcomes[key].history if key in outcomes else store.history(key)
        revisions = Revisions(key, history, store, cluster, ClusterWriter(cluster))
        if _lacking(history.deployed, archives, bool(source.lock)):
            # Another run that holds the Lease may be editing the record, and must not meet a conflict.
            with suppress(Failure), lease.locked(cluster.api, key, 0, lambda _warning: None):
                record = revisions.reread().deployed
                if record and (wanted := _lacking(record, archives, bool(source.lock))):
                    revisions.hold_archives(record, wanted)
        held = archives_in(revisions.history.deployed) if revisions.history.deployed else {}
        return {name: content for name, content in archives.items() if name not in held}

    downloading = [x for x in stack.entries if x.request.present and x.request.sources.chart.archives.worth_keeping]
    cache_archives({name: content for rest in in_parallel(keep, downloading) for name, content in rest.items()})


def _lacking(record: Record | None, archives: Mapping[str, bytes], is_locked: bool) -> dict[str, str]:
    """Returns all that the deployed revision is to hold, or nothing if it already does."""
    if record is None:
        return {}
    wanted = {key: base64.b64encode(content).decode() for key, content in fitting(record, archives, is_locked).items()}
    return {} if wanted.items() <= archives_in(record).items() else wanted
