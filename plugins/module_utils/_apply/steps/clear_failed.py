"""Clears the fields and hooks that a failed revision left. Helm compares only with the last deployed manifest."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ..._change.changes import Deploy
from ..._kube.cluster import Cluster
from ..._kube.writer import ClusterWriter
from ..._model.manifest import Object, Ref
from ..._model.prediction import Method, predict
from ..stale_hooks import delete_stale_hooks
from .reconcile import remove_fields

Objects = Mapping[Ref, Object]


def clear_failed(change: Deploy, cluster: Cluster, writer: ClusterWriter) -> None:
    history, namespace = change.history, change.key.namespace
    if not history.unfinished:
        return
    base = cluster.by_ref(history.deployed.manifest, namespace) if history.deployed else {}
    tried = (cluster.by_ref(record.manifest, namespace) for record in history.unfinished)
    clear_overlooked(tried, base, dict(cluster.identify(change.objects, namespace)), cluster, writer)
    delete_stale_hooks(change.install_hooks, change, cluster, writer)


def clear_overlooked(
    overlooked: Iterable[Objects], base: Objects, wanted: Objects, cluster: Cluster, writer: ClusterWriter
) -> None:
    for objects in overlooked:
        patches = (predict(Method.PATCH, ref, item, [base, objects]) for ref, item in wanted.items())
        stale = {each.ref: [*each.overlooked(), *each.renumbered()] for each in patches}
        for ref, live in cluster.live(pair for pair in wanted.items() if stale[pair[0]]).items():
            if live:
                remove_fields(ref, live, stale[ref], wanted[ref], cluster, writer)
