"""Creates the release's namespace, which must exist before the Lease can."""

from __future__ import annotations

from ..._change.changes import Change
from ..._change.decide import INSTALL
from ..._kube.api import ApiFailure
from ..._kube.cluster import NAMESPACE, Cluster, unless_forbidden
from ..._kube.writer import ClusterWriter
from ..._model.manifest import name_of, owned_by


def create_namespace(change: Change, cluster: Cluster, writer: ClusterWriter) -> bool:
    """Says whether the namespace was missing."""
    name = change.key.namespace
    if change.action != INSTALL or not change.release.policy.create_namespace:
        return False
    with unless_forbidden():
        if cluster.get(NAMESPACE, "", name) is None:
            metadata = {"name": name, "labels": {"name": name}}  # as Helm labels it
            item = {"apiVersion": "v1", "kind": NAMESPACE.name, "metadata": metadata}
            # If the chart declares it too, Helm must find it marked as the release's.
            declared = any((x.get("kind"), name_of(x)) == (NAMESPACE.name, name) for x in change.objects)
            try:
                writer.create(owned_by(item, *change.key) if declared else item)
            except ApiFailure as error:
                if not error.conflict:
                    raise
            return True
    return False
