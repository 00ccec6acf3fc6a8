"""Holds what the steps of one release work with, and what they have done so far."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from .._base.errors import Warn
from .._helm.client import Helm
from .._helm.commands import Commands
from .._helm.store import Store
from .._kube.cluster import Cluster
from .._kube.diagnosis import Logs
from .._kube.mirror import Mirror
from .._kube.rollout import Unready
from .._kube.writer import ClusterWriter
from .._model import stamp
from .._model.health import Unhealthy
from .._model.manifest import Ref
from .._model.record import History, Key, Record
from .._plan.deletions import warn_of_kept
from .._plan.guard import Verdict
from .._plan.plan import ReleasePlan
from .._plan.planner import Planner
from .revisions import RevisionEditor


@dataclass(frozen=True)
class Run:
    """All releases of a run share these."""

    plans: dict[Key, ReleasePlan]  # the newest of each release
    planner: Planner
    cluster: Cluster
    store: Store
    helm: Helm
    warn: Warn
    dead_runs: frozenset[str]  # on this machine; their Leases need not run out first
    mirror: Mirror
    say: Callable[[str], None]  # takes a line of progress


class Operation:
    """Its fields stay true as the steps go on, so they also tell what a failed operation did."""

    def __init__(self, plan: ReleasePlan, run: Run, needs_have_run: bool) -> None:
        self.plan, self.run, self.key, self.policy = plan, run, plan.key, plan.release.policy
        self.needs_have_run = needs_have_run  # since it was planned, releases that it needs have changed or waited
        self.cluster, self.writer = run.cluster, ClusterWriter(run.cluster)
        self.revisions = RevisionEditor(run.store, run.cluster, self.writer)
        self.commands = Commands(run.helm, run.cluster.kubeconfig.helm_flags, plan.key, self.policy.helm)
        self.exit_stack = ExitStack()
        self.history = plan.history
        self.locked = self.changed = False
        self.verdicts: list[Verdict] = []  # the guard's last word on the objects that leave
        self.deleted: list[Verdict] = []
        self.revision: int | None = None  # the one that Helm was asked to make
        self.previous: Record | None = None  # the last one that Helm applied before it
        self.last_good: Record | None = None  # the last one before it that passed its gates
        self.notes: list[str] = []  # these follow the error's message
        self.started = run.cluster.api.now() // 1  # the server's timestamps are whole seconds
        self.rejected = False  # the revision did not become ready, or failed its tests
        self.blamed: Unready | None = None  # the object that the error names
        self.before: dict[Ref, object] = {}  # what defined each object before Helm started
        self.logs: Logs = {}  # of the hooks that failed
        self.unhealthy: Unhealthy | None = None  # as the wait left it
        self._shown = ""

    def show(self, unready: Sequence[Unready]) -> None:
        """Tells the user what the release waits for, whenever that changes."""
        line = f"{unready[0]}{f' (and {len(unready) - 1} more)' if unready[1:] else ''}" if unready else ""
        if line and line != self._shown:
            self._shown = line
            self.run.say(f"{self.key}: {line}")

    def start_from(self, history: History) -> None:
        self.history, self.plan = history, replace(self.plan, history=history)

    def plan_again(self) -> None:
        self.plan = self.run.planner.plan_again(self.plan.release, self.history, self.run.plans)
        self.run.plans[self.key] = self.plan

    def reread(self) -> History:
        self.history = self.run.store.reread(self.key)
        return self.history

    def accept(self, verdicts: list[Verdict]) -> None:
        """Warns of the objects that stay, and counts the others as deleted."""
        warn_of_kept(self.key, verdicts, self.run.warn)
        self.deleted = list({each.ref: each for each in (*self.deleted, *verdicts) if each.goes}.values())

    def claim(self, status: str, revision: int) -> dict[str, str]:
        """Returns the label that tells the next holder of the Lease that this pending revision was ours."""
        return {stamp.CLAIM: stamp.claim(status, revision) if self.locked else "none"}
