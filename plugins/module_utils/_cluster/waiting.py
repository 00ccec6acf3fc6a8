"""Waits for named objects to exist or to meet a condition."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._errors import Failure
from .._helm.manifest import Object, dig
from .._system.workbench import Workbench
from .api import ApiFailure
from .cluster import Cluster


class Gate(NamedTuple):
    kind: str
    name: str
    namespace: str
    api_version: str | None = None
    condition: str | None = None  # "Available", or "Ready=False"


def wait_until(obstacle: Callable[[], str | None], timeout: float, bench: Workbench) -> None:
    """Asks at growing intervals until `obstacle` names none."""
    deadline, interval = time.monotonic() + timeout, 0.05
    while found := obstacle():
        if time.monotonic() > deadline:
            raise Failure(f"After {timeout:g} s, {found}. Remove the cause or raise timeout, and run again.")
        bench.runner.pause(interval)
        interval = min(interval * 1.5, 2)


def pass_gates(gates: Sequence[Gate], timeout: float, cluster: Cluster, bench: Workbench) -> None:
    def obstacles() -> str:
        try:
            return "; ".join(filter(None, (_obstacle(gate, cluster) for gate in gates)))
        except ApiFailure as error:
            if not error.passing:
                raise
            return str(error).rstrip(".")

    wait_until(obstacles, timeout, bench)


def _obstacle(gate: Gate, cluster: Cluster) -> str | None:
    kind = cluster.search(gate.kind, gate.api_version.rpartition("/")[0] if gate.api_version else None)
    if not kind:
        cluster.rediscover()  # an operator may be about to define it
        return f'the cluster knows no kind "{gate.kind}" (for "{gate.name}")'
    item = cluster.get(kind, gate.namespace, gate.name)
    subject = f"{kind.name} {gate.namespace}/{gate.name}" if kind.namespaced else f"{kind.name} {gate.name}"
    if item is None:
        return f"{subject} does not exist"
    if gate.condition and not meets(item, gate.condition):
        return f"{subject} does not meet the condition {gate.condition}"
    return None


def meets(item: Object, condition: str) -> bool:
    """A status that describes an earlier generation of the object does not count."""
    name, _, wanted = condition.lower().partition("=")
    generation = dig(item, "metadata", "generation") or 0
    return any(
        (str(entry.get("type")).lower(), str(entry.get("status")).lower()) == (name, wanted or "true")
        and int(entry.get("observedGeneration") or item["status"].get("observedGeneration") or generation) >= generation
        for entry in dig(item, "status", "conditions") or ()
    )
