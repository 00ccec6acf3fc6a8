"""Does what Helm left undone. Each of its two ways to apply misses something that the other does."""

from __future__ import annotations

from contextlib import suppress

from ..._base.errors import Failure
from ..._kube.drift import Scanner
from ..._model.manifest import objects_of
from ..operation import Operation
from ..stale_fields import dropped_fields, remove_fields
from .repair import restore


def reconcile(operation: Operation) -> None:
    cluster, namespace, new = operation.cluster, operation.key.namespace, operation.reread().records[-1]
    if not operation.plan.history.latest:
        return
    wanted = dict(cluster.identify(objects_of(new.manifest), namespace))
    if not new.server_side:
        # A custom resource got only what differs between two manifests, whatever it really held.
        custom = [(ref, item) for ref, item in wanted.items() if "." in ref.group]
        scanner = Scanner(cluster, cluster.live(custom))
        for drift in filter(None, (scanner.examine(*pair, operation.policy.drift_ignore) for pair in custom)):
            with suppress(Failure):  # then the next run reports it
                restore(drift, new, cluster, operation.writer)
    elif operation.last_good:
        # A field that left the chart stayed if someone had edited it.
        old = cluster.identify(objects_of(operation.last_good.manifest), namespace)
        stale = {ref: dropped_fields(item, wanted[ref]) for ref, item in old if ref in wanted}
        remove_fields(stale, wanted, cluster, operation.writer, only_if_edited=True)
