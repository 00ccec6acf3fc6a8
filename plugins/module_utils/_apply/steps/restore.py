"""Returns to the revision that the user named."""

from __future__ import annotations

from ..._model import stamp
from ..._plan.stored import stored_objects
from ..operation import Operation
from ..rollback import return_to
from ..stale_fields import dropped_fields, remove_fields


def restore(operation: Operation) -> None:
    history, target = operation.history, operation.plan.target
    if not target:
        raise AssertionError("A plan that rolls back has a target.")
    operation.changed, operation.revision, operation.previous = True, history.next_revision, history.current
    _clear_unfinished(operation)
    return_to(operation, target, operation.verdicts, {stamp.ASKED_FOR: str(history.next_revision)})


def _clear_unfinished(operation: Operation) -> None:
    """Helm compares only with the latest revision, which may have failed before it reached the cluster."""
    cluster, namespace = operation.cluster, operation.key.namespace
    wanted = dict(cluster.identify(operation.plan.objects, namespace))
    *earlier, latest = (stored_objects(each, cluster) for each in operation.history.possibly_live)
    for objects in earlier:
        stale = {ref: dropped_fields(x, wanted[ref], latest.get(ref)) for ref, x in objects.items() if ref in wanted}
        remove_fields(stale, wanted, cluster, operation.writer)
