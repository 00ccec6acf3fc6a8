"""Finds the runs that hold Leases. Taking one is left to `lease`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._model.clock import seconds_at, timestamp_of
from .cluster import Cluster, Kind, unless_forbidden

LEASE = Kind("coordination.k8s.io/v1", "Lease", "leases", True)


def expiry_of(spec: Mapping[str, Any]) -> float:
    return float(seconds_at(spec.get("renewTime") or timestamp_of(0)) + spec.get("leaseDurationSeconds", 0))


def run_of(spec: Mapping[str, Any]) -> str:
    """Returns the name of the holder's private folder."""
    return str(spec.get("holderIdentity") or "").rpartition(" ")[2]


def live_holders(namespace: str, cluster: Cluster) -> set[str]:
    with unless_forbidden():
        specs = (each.get("spec") or {} for each in cluster.select(LEASE, namespace))
        return {run_of(each) for each in specs if expiry_of(each) >= cluster.api.now()}
    return set()
