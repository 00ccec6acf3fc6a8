"""What an operator would look up after a failure: objects that are not ready, their pods, and recent events."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from .._base.errors import Failure
from .._model.manifest import Object, Ref, dig, name_of
from .cluster import Cluster, Kind
from .waiting import meets

_POD = Kind("v1", "Pod", "pods", True)
_EVENT = Kind("v1", "Event", "events", True)
_WORKLOADS = ("Deployment", "StatefulSet", "ReplicaSet", "DaemonSet", "Job", "Pod")
_MOST = 10  # lines of each sort


def diagnose(objects: Sequence[tuple[Ref, Object]], cluster: Cluster) -> list[str]:
    """Reports as much as the cluster lets us see. It may be the very thing that is down."""
    lines: list[str] = []
    watched = [(ref, item) for ref, item in objects if ref.kind in (*_WORKLOADS, "PersistentVolumeClaim")]
    with suppress(Failure):
        states = ((ref, _shortfall(item)) for ref, item in cluster.live(watched).items() if item)
        lines += [f"{ref} is not ready: {state}" for ref, state in states if state][:_MOST]
    for namespace in sorted({ref.namespace for ref, _ in objects if ref.namespace}):
        refs = [ref for ref, _ in objects if ref.namespace == namespace and ref.name]
        with suppress(Failure):
            pods = [pod for pod in cluster.select(_POD, namespace) if _belongs(name_of(pod), refs) and _stuck(pod)]
            lines += [f"Pod {namespace}/{name_of(pod)}: {'; '.join(_pod_state(pod))}" for pod in pods[:_MOST]]
        with suppress(Failure):
            lines += _events(cluster.select(_EVENT, namespace), refs)
    return lines


def _belongs(name: str, refs: Sequence[Ref]) -> bool:
    """A workload's pods and replica sets are named after it."""
    return any(name == ref.name or (ref.kind in _WORKLOADS and name.startswith(f"{ref.name}-")) for ref in refs)


def _shortfall(item: Object) -> str | None:
    status = item.get("status") or {}
    if item["kind"] == "PersistentVolumeClaim":
        return None if status.get("phase") == "Bound" else str(status.get("phase"))
    if item["kind"] == "Job":
        return None if meets(item, "Complete") else f"not complete, {status.get('failed', 0)} pods failed"
    wanted = status.get("desiredNumberScheduled", item["spec"].get("replicas", 0))
    ready = status.get("numberReady", status.get("readyReplicas", 0))
    return f"{ready} of {wanted} pods are ready" if ready < wanted else None


def _stuck(pod: Object) -> bool:
    return dig(pod, "status", "phase") != "Succeeded" and not meets(pod, "Ready")


def _pod_state(pod: Object) -> Iterator[str]:
    status = pod.get("status") or {}
    yield str(status.get("phase"))
    yield from (entry["message"] for entry in status.get("conditions") or () if entry.get("reason") == "Unschedulable")
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        for state, detail in ({} if container.get("ready") else container.get("state") or {}).items():
            cause = " ".join(str(detail[key]) for key in ("reason", "message") if key in detail)
            restarts = container.get("restartCount", 0)
            yield f"{container['name']} is {state} ({cause or 'not ready'}, {restarts} restarts)"


def _events(events: list[Object], refs: Sequence[Ref]) -> list[str]:
    """Returns the latest, with warnings before the rest."""
    own = [event for event in events if _belongs(str(dig(event, "involvedObject", "name")), refs)]
    own.sort(key=lambda e: (e.get("type") == "Warning", e.get("lastTimestamp") or e["metadata"]["creationTimestamp"]))
    return [
        f"Event on {event['involvedObject'].get('kind')} {event['involvedObject']['name']}: "
        f"{event.get('reason')}: {event.get('message')}"
        for event in reversed(own[-_MOST:])
    ]
