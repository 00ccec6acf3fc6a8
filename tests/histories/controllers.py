"""The statuses that a provisioner and the workload controllers would write. No pod runs here."""

from __future__ import annotations

from typing import Any

from .charts import STUCK
from .history import DATABASE, VOLUME, WORKLOAD, Ref

_CONDITIONS = [
    {"type": "Available", "status": "True"},
    {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
]


def missing_status(ref: Ref, body: Any) -> dict[str, Any] | None:
    """Returns the status that makes the object ready, unless it is ready or is never to be."""
    if ref.kind == VOLUME:
        return None if body["status"].get("phase") == "Bound" else {"phase": "Bound"}
    if ref.kind not in (WORKLOAD, DATABASE) or ref.name.endswith(STUCK):
        return None
    generation = body["metadata"]["generation"]
    if body["status"].get("observedGeneration") == generation:
        return None
    counts = dict.fromkeys(("replicas", "updatedReplicas", "readyReplicas", "availableReplicas"), 1)
    if ref.kind == WORKLOAD:
        return {"observedGeneration": generation, **counts, "conditions": _CONDITIONS}
    revisions = dict.fromkeys(("currentRevision", "updateRevision"), str(generation))
    return {"observedGeneration": generation, **counts, **revisions, "currentReplicas": 1}
