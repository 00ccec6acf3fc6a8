"""Returns objects to a release that lost them without getting a revision. It gets none now either."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.errors import Failure, Warn
from .._helm.store import Store
from .._kube import lease
from .._kube.api import ApiFailure
from .._kube.cluster import Cluster
from .._kube.writer import ClusterWriter
from .._model.manifest import Ref
from .._plan.give_back import Taking, still_taken
from .owners import set_owner
from .steps.repair import restore


def give_back(taking: Taking, timeout: float, cluster: Cluster, store: Store, warn: Warn) -> Iterator[Ref]:
    """Yields each object once it is back. One write restores its owner and content, so a repeat finishes the rest."""
    if not any(still_taken(taking, store.reread(taking.giver), cluster, store)):
        return
    writer = ClusterWriter(cluster)
    with lease.locked(cluster.api, taking.giver, timeout, warn):
        giver = store.reread(taking.giver)
        for drift in still_taken(taking, giver, cluster, store):
            try:
                restore(drift, giver.deployed or giver.records[-1], cluster, writer)
            except Failure as error:
                refusal = error.__context__
                if not (drift.live and isinstance(refusal, ApiFailure) and not (refusal.retryable or refusal.conflict)):
                    raise
                set_owner(drift.live, taking.giver, writer)
                warn(f"Release {taking.giver}: {drift.ref} keeps its content, since the server refuses the old one.")
            yield drift.ref
