"""Clears the fields and hooks that a failed revision left. Helm compares only with the last deployed manifest."""

from __future__ import annotations

from ..._model.manifest import objects_of
from ..operation import Operation
from ..stale_fields import dropped_fields, remove_fields
from ..stale_hooks import delete_stale_hooks


def clear_failed(operation: Operation) -> None:
    plan, cluster, namespace = operation.plan, operation.cluster, operation.key.namespace
    if not (plan.history.unfinished and plan.rendered):
        return
    deployed = plan.history.deployed
    kept = dict(cluster.identify(objects_of(deployed.manifest), namespace)) if deployed else {}
    wanted = dict(cluster.identify(plan.objects, namespace))
    for record in plan.history.unfinished:
        tried = cluster.identify(objects_of(record.manifest), namespace)
        stale = {ref: dropped_fields(item, wanted[ref], kept.get(ref)) for ref, item in tried if ref in wanted}
        remove_fields(stale, wanted, cluster, operation.writer)
    delete_stale_hooks(plan.rendered.hooks(plan.action), plan, cluster, operation.writer)
