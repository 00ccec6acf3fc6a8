"""Creates the release's namespace, which must exist before the Lease can."""

from __future__ import annotations

from ..._kube.api import ApiFailure
from ..._kube.cluster import NAMESPACE, unless_forbidden
from ..._model.manifest import name_of, owned_by
from ..operation import Operation


def create_namespace(operation: Operation) -> None:
    name = operation.key.namespace
    with unless_forbidden():
        if operation.cluster.get(NAMESPACE, "", name) is None:
            metadata = {"name": name, "labels": {"name": name}}  # as Helm labels it
            item = {"apiVersion": "v1", "kind": NAMESPACE.name, "metadata": metadata}
            # If the chart declares it too, Helm must find it marked as the release's.
            declared = any((x.get("kind"), name_of(x)) == (NAMESPACE.name, name) for x in operation.plan.objects)
            try:
                operation.writer.create(owned_by(item, *operation.key) if declared else item)
            except ApiFailure as error:
                if not error.conflict:
                    raise
            operation.changed = True
