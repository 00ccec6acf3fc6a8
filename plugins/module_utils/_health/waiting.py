"""Waits for named objects to exist or to meet a condition."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from .._base.errors import Failure
from .._kube.api import ApiFailure
from .._kube.cluster import Cluster
from .._model.manifest import Object, dig
from .._model.policy import WaitCondition


def wait_until(obstacle: Callable[[], str | None], timeout: float, cluster: Cluster) -> None:
    """Asks at growing intervals until `obstacle` names none."""
    deadline, interval = time.monotonic() + timeout, 0.05
    while found := obstacle():
        if time.monotonic() > deadline:
            raise Failure(f"After {timeout:g} s, {found}. Remove the cause or raise timeout, and run again.")
        cluster.api.runner.pause(interval)
        interval = min(interval * 1.5, 2)


def wait_for_conditions(conditions: Sequence[WaitCondition], timeout: float, cluster: Cluster) -> None:
    def obstacles() -> str:
        try:
            return "; ".join(filter(None, (_obstacle(each, cluster) for each in conditions)))
        except ApiFailure as error:
            if not error.retryable:
                raise
            return str(error).rstrip(".")

    wait_until(obstacles, timeout, cluster)


def _obstacle(wanted: WaitCondition, cluster: Cluster) -> str | None:
    kind = cluster.search(wanted.kind, wanted.api_version.rpartition("/")[0] if wanted.api_version else None)
    if not kind:
        cluster.rediscover()  # an operator may be about to define it
        return f'the cluster knows no kind "{wanted.kind}" (for "{wanted.name}")'
    item = cluster.get(kind, wanted.namespace, wanted.name)
    subject = f"{kind.name} {wanted.namespace}/{wanted.name}" if kind.namespaced else f"{kind.name} {wanted.name}"
    if item is None:
        return f"{subject} does not exist"
    if wanted.condition and not meets(item, wanted.condition):
        return f"{subject} does not meet the condition {wanted.condition}"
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
