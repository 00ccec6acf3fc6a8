"""Finds the runs that hold Leases. Taking one is left to `lease`."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from .._model.clock import seconds_at, timestamp_of
from .._model.manifest import Object
from .._model.record import Key
from .cluster import Cluster, Kind, unless_forbidden

LEASE = Kind("coordination.k8s.io/v1", "Lease", "leases", True)
_POLL = 0.5


def lease_name(release: str) -> str:
    return f"chartlayers-{release}"


def expiry_of(spec: Mapping[str, Any]) -> float:
    return float(seconds_at(spec.get("renewTime") or timestamp_of(0)) + spec.get("leaseDurationSeconds", 0))


def run_of(spec: Mapping[str, Any]) -> str:
    """Returns the name of the holder's private folder."""
    return str(spec.get("holderIdentity") or "").rpartition(" ")[2]


def lease_holders(releases: Collection[Key], cluster: Cluster) -> dict[str, bool]:
    """Says of each run that has a Lease whether it is alive. A killed run leaves its Leases to run out."""
    return {run: expiry >= cluster.api.now() for run, expiry in _expiries(releases, cluster).items()}


def has_died(run: str, releases: Collection[Key], cluster: Cluster) -> bool:
    """Watches the run's Leases until they run out. A run that renews or releases them was alive."""
    if run in cluster.api.runner.workspace.dead_runs:
        return True
    expiry = _expiries(releases, cluster).get(run)
    while expiry and _expiries(releases, cluster).get(run) == expiry:
        if expiry < cluster.api.now():
            return True
        cluster.api.runner.pause(_POLL)
    return False


def _expiries(releases: Collection[Key], cluster: Cluster) -> dict[str, float]:
    """Returns the time at which the last Lease of each run ends."""
    specs = []
    for namespace in sorted({key.namespace for key in releases}):
        with unless_forbidden():
            specs += [each.get("spec") or {} for each in _leases(namespace, releases, cluster)]
    return {run_of(each): expiry_of(each) for each in sorted(specs, key=expiry_of)}


def _leases(namespace: str, releases: Collection[Key], cluster: Cluster) -> list[Object]:
    """A deployment needs no right to list Leases, so its user may lack that."""
    with unless_forbidden():
        return cluster.select(LEASE, namespace)
    found = (cluster.get(LEASE, namespace, lease_name(key.name)) for key in releases if key.namespace == namespace)
    return [each for each in found if each]
