"""Changes which release a live object belongs to. The marks are all that Helm needs to adopt it."""

from __future__ import annotations

from collections.abc import Mapping

from .._kube.cluster import Cluster
from .._kube.writer import ClusterWriter
from .._model.manifest import (
    MANAGED_BY,
    OWNER_NAME,
    OWNER_NAMESPACE,
    Object,
    Ref,
    annotations_of,
    dig,
    owned_by,
    owner_of,
)
from .._model.record import Key


def set_owner(live: Object, new_owner: Key, writer: ClusterWriter) -> None:
    if owner_of(live) != new_owner or dig(live, "metadata", "labels", MANAGED_BY) != "Helm":
        writer.mark_as_applied(writer.patch(live, owned_by({}, *new_owner)))


def restore_owners(before: Mapping[Ref, Object], key: Key, cluster: Cluster, writer: ClusterWriter) -> None:
    """Each of these objects that is now marked as the release `key`'s gets the owner that it had before."""
    for ref, live in cluster.live(before.items()).items():
        if live and owner_of(live) == key:
            marks = {name: annotations_of(before[ref]).get(name) for name in (OWNER_NAME, OWNER_NAMESPACE)}
            writer.mark_as_applied(writer.patch(live, {"metadata": {"annotations": marks}}))
