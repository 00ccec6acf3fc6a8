"""Creates the release's namespace, which must exist before the Lease can."""

from __future__ import annotations

from collections.abc import Mapping

from ..._change.changes import Change
from ..._change.decide import INSTALL
from ..._change.labelling import namespace_with
from ..._kube.api import ApiFailure
from ..._kube.cluster import FIELD_MANAGER, NAMESPACE, OWN_MANAGER, Cluster, unless_forbidden
from ..._kube.writer import ClusterWriter
from ..._model.manifest import name_of, owned_by


def create_namespace(change: Change, labels: Mapping[str, str], cluster: Cluster, writer: ClusterWriter) -> bool:
    """Says whether the namespace was missing."""
    name = change.key.namespace
    if change.action != INSTALL or not change.release.policy.create_namespace:
        return False
    with unless_forbidden():
        if cluster.get(NAMESPACE, "", name) is None:
            item = namespace_with(name, {"name": name, **labels})  # Helm gives it the first label too
            # If the chart declares it too, Helm must find it marked as the release's.
            declared = any((x.get("kind"), name_of(x)) == (NAMESPACE.name, name) for x in change.objects)
            try:
                writer.create(
                    owned_by(item, *change.key) if declared else item, OWN_MANAGER if labels else FIELD_MANAGER
                )
            except ApiFailure as error:
                if not error.conflict:
                    raise
            return True
    return False
