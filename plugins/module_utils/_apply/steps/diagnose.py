"""Notes what is not ready after a failure, and frees the revision that our Helm left pending."""

from __future__ import annotations

from ..._kube import diagnosis
from ..._model.manifest import objects_of
from ..operation import Operation


def diagnose(operation: Operation) -> None:
    plan, cluster = operation.plan, operation.cluster
    hooks = objects_of(plan.rendered.hooks(plan.action)) if plan.rendered else []
    operation.notes += diagnosis.diagnose(cluster.identify([*plan.objects, *hooks], plan.key.namespace), cluster)
    history = operation.reread()
    if history.position[0] == operation.revision and history.records[-1].claimed:
        operation.history = operation.revisions.fail_pending(history)
