"""Notes what is not ready after a failure."""

from __future__ import annotations

from contextlib import suppress

from ..._base.errors import Failure
from ..._kube import diagnosis
from ..._kube.mirror import Mirror
from ..._kube.rollout import unfinished_hooks, unready_objects
from ..._model.health import has_health
from ..._model.manifest import is_kept, objects_of
from ..._model.record import Record
from ..._plan.guard import delete_policy
from ..operation import Operation


def diagnose(operation: Operation) -> None:
    history = operation.history
    if history.current and (history.position[0] == operation.revision or not operation.plan.deploys):
        with suppress(Failure):  # the cluster may be the very thing that is down
            operation.notes += _diagnosis(operation, history.current)
    hook = operation.blamed.live if operation.blamed and operation.blamed.is_hook else None
    if hook and "hook-failed" in delete_policy(hook) and not is_kept(hook):
        operation.writer.delete(hook)  # Helm was stopped before it could, and the hook might still start


def _diagnosis(operation: Operation, record: Record) -> list[str]:
    cluster, mirror = operation.cluster, Mirror(operation.cluster, follow=False)
    hooks, objects = (cluster.identify(objects_of(x), record.key.namespace) for x in (record.hooks, record.manifest))
    unready = unfinished_hooks(hooks, operation.started, mirror)
    if not (unready or operation.logs):  # after a hook's failure, the rest has had no time to become ready
        live = {ref: item for ref, item in cluster.live(x for x in objects if has_health(x[0])).items() if item}
        unready = unready_objects(objects, live, operation.policy.drift_ignore, mirror)
    if not (unready or operation.logs):
        return []
    secrets = operation.run.planner.secrets(operation.plan, record)
    return diagnosis.diagnose(
        unready, operation.blamed.ref if operation.blamed else None, operation.logs, operation.started, mirror, secrets
    )
