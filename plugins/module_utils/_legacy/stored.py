"""Reads a stored revision's objects under the APIs that the cluster serves today."""

from __future__ import annotations

from .._kube.cluster import Cluster
from .._model.manifest import Object, Ref, group_of, name_of, objects_of
from .._model.record import Record
from .convert import convert, is_removed


def stored_objects(record: Record, cluster: Cluster) -> dict[Ref, Object]:
    objects = (served(each.with_policy(item), cluster) for each in record.manifest for item in each.objects)
    return dict(cluster.identify(filter(None, objects), record.key.namespace))


def served(item: Object, cluster: Cluster) -> Object | None:
    """Returns the object under an API that the cluster serves, or None if its kind is gone."""
    if cluster.kind_of(item):
        return item
    if is_removed(item, cluster):
        return convert(item, cluster).item
    # A custom resource is under another version of its CRD, or has gone with the CRD.
    kind = cluster.search(str(item.get("kind")), group_of(item))
    return {**item, "apiVersion": kind.api_version} if kind else None


def removed_apis(record: Record, cluster: Cluster) -> list[str]:
    old = (item for item in objects_of(record.manifest) if is_removed(item, cluster))
    return [f"{item['kind']} {name_of(item)} ({item['apiVersion']})" for item in old]
