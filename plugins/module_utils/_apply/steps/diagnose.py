"""Finds out what is not ready after a failure."""

from __future__ import annotations

from ..._change.changes import Change
from ..._health import diagnosis
from ..._health.mirror import Mirror
from ..._health.monitor import Monitor
from ..._health.rollout import Unready, unfinished_hooks, unready_objects
from ..._health.rules import has_health
from ..._helm.client import Helm
from ..._model.manifest import objects_of
from ..._model.record import Record
from ..._plan.secrets import secrets_of


def diagnose(record: Record, blamed: Unready | None, change: Change, monitor: Monitor, helm: Helm) -> list[str]:
    """Returns the lines that follow the error, which has named the object that is `blamed`."""
    cluster, mirror = monitor.cluster, Mirror(monitor.cluster, follow=False)
    hooks, objects = (cluster.identify(objects_of(x), record.key.namespace) for x in (record.hooks, record.manifest))
    unready = unfinished_hooks(hooks, monitor.started, mirror)
    if not (unready or monitor.logs):  # after a hook's failure, the rest has had no time to become ready
        live = {ref: item for ref, item in cluster.live(x for x in objects if has_health(x[0])).items() if item}
        unready = unready_objects(objects, live, monitor.policy.drift_ignore, mirror)
    if not (unready or monitor.logs):
        return []
    secrets = secrets_of(change, cluster, helm, record).for_messages
    return diagnosis.diagnose(unready, blamed.ref if blamed else None, monitor.logs, monitor.started, mirror, secrets)
