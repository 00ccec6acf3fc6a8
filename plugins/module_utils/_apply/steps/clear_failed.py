"""Clears the fields and hooks that a failed revision left. Helm compares only with the last deployed manifest."""

from __future__ import annotations

from ..._change.changes import Deploy
from ..._kube.cluster import Cluster
from ..._kube.writer import ClusterWriter
from ..stale_fields import clear_overlooked
from ..stale_hooks import delete_stale_hooks


def clear_failed(change: Deploy, cluster: Cluster, writer: ClusterWriter) -> None:
    history, namespace = change.history, change.key.namespace
    if not history.unfinished:
        return
    base = cluster.by_ref(history.deployed.manifest, namespace) if history.deployed else {}
    tried = (cluster.by_ref(record.manifest, namespace) for record in history.unfinished)
    clear_overlooked(tried, base, dict(cluster.identify(change.objects, namespace)), cluster, writer)
    delete_stale_hooks(change.install_hooks, change, cluster, writer)
