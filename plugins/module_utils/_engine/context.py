"""What every stage of a run shares."""

from __future__ import annotations

from dataclasses import dataclass

from .._cluster.cluster import Cluster
from .._records.store import Store
from .._system.workbench import Workbench


@dataclass(frozen=True)
class Context:
    bench: Workbench
    cluster: Cluster
    store: Store
    dead_runs: frozenset[str]  # on this machine; their Leases need not run out first
