"""Deletes the hooks that an interrupted run left. Helm would fail to create one unless its policy is to replace it."""

from __future__ import annotations

from collections.abc import Sequence

from .._change.changes import Change, RollBack
from .._deletion.examination import hook_holds_data
from .._deletion.guard import DELETE_AFTER, REPLACE_BEFORE, delete_policy, is_volume, may_hold_data
from .._health.waiting import wait_until_gone
from .._kube.cluster import Cluster
from .._kube.writer import ClusterWriter
from .._model.manifest import HOOK, Document, Object, Ref, annotations_of, is_crd, is_kept, objects_of, owner_of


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

    def may_go(ref: Ref, live: Object) -> bool:
        if HOOK not in annotations_of(live) or owner_of(live) not in (change.key, ("", "")):
            return False
        if DELETE_AFTER in delete_policy(live):  # Helm would have deleted it, had the run gone on
            return not is_kept(live)
        return not (may_hold_data(ref) or hook_holds_data(ref, earlier[ref], live, namespace, cluster))

    left = [(ref, live) for ref, live in cluster.live(blocking.items()).items() if live and may_go(ref, live)]
    for _, live in left:
        writer.delete(live)
    wait_until_gone(left, options.timeout, cluster)
