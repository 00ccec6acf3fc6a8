"""Holds what the steps work with. What a step did, it returns."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from .._base.errors import Warn
from .._change.changes import Change
from .._health.mirror import Mirror
from .._health.monitor import Monitor
from .._helm.client import Helm
from .._helm.commands import Commands
from .._helm.store import Store
from .._kube.cluster import Cluster
from .._kube.writer import ClusterWriter
from .._model.record import Key
from .._plan.planner import Planner
from .._review.required import RequiredPlan
from .recorder import Recorder
from .revisions import Revisions


class Run(NamedTuple):
    """All releases of a run share these."""

    changes: dict[Key, Change]  # the newest of each release
    planner: Planner
    required: RequiredPlan | None
    cluster: Cluster
    store: Store
    helm: Helm
    warn: Warn
    mirror: Mirror
    say: Callable[[str], None]  # takes a line of progress
    recorder: Recorder


class Tools(NamedTuple):
    """These act on one release."""

    cluster: Cluster
    writer: ClusterWriter
    revisions: Revisions
    commands: Commands
    monitor: Monitor
    recorder: Recorder

    @classmethod
    def for_release(cls, change: Change, run: Run) -> Tools:
        cluster, key, policy = run.cluster, change.key, change.release.policy
        writer = ClusterWriter(cluster)
        return cls(
            cluster,
            writer,
            Revisions(key, change.history, run.store, cluster, writer),
            Commands(run.helm, cluster.kubeconfig.helm_flags, key, policy.helm),
            Monitor(key, policy, run.mirror, run.say),
            run.recorder,
        )
