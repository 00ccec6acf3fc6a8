"""Deletes the hooks that an interrupted run left. Helm would fail to create one unless its policy is to replace it."""

from __future__ import annotations

from collections.abc import Sequence

from .._change.changes import Change, RollBack
from .._deletion.examination import stale_hook_may_go
from .._deletion.guard import REPLACE_BEFORE, delete_policy, is_volume
from .._health.waiting import wait_until_gone
from .._kube.cluster import Cluster
from .._kube.writer import ClusterWriter
from .._model.manifest import Document, Object, is_crd, objects_of


def delete_stale_hooks(hooks: Sequence[Document], change: Change, cluster: Cluster, writer: ClusterWriter) -> None:
    if not change.release.policy.helm.disable_hooks:
        attempts = change.history.unfinished
        # An upgrade since an interrupted rollback has not touched the rollback's hooks.
        if isinstance(change, RollBack):
            attempts = [x for x in change.history.records if x.revision > change.target.revision and not x.is_good]
        earlier = objects_of(x for each in attempts for x in each.hooks)
        delete_blocking_hooks(hooks, earlier, change, cluster, writer)


def delete_blocking_hooks(
    hooks: Sequence[Document], tried: Sequence[Object], change: Change, cluster: Cluster, writer: ClusterWriter
) -> None:
    """`tried` holds the hooks of the attempts that may have left one behind."""
    options, namespace = change.release.policy.helm, change.key.namespace
    earlier = dict(cluster.identify(tried, namespace))
    blocking = {
        ref: item
        for ref, item in cluster.identify(objects_of(hooks), namespace)
        if ref in earlier and not is_volume(ref) and not is_crd(item) and REPLACE_BEFORE not in delete_policy(item)
    }
    found = cluster.live(blocking.items())
    left = [(ref, x) for ref, x in found.items() if x and stale_hook_may_go(ref, earlier[ref], x, change.key, cluster)]
    for _, live in left:
        writer.delete(live)
    wait_until_gone(left, options.timeout, cluster)
