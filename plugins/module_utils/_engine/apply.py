"""Carries out the plan for one release, under its lock."""

from __future__ import annotations

from .._cluster.api import ApiFailure
from .._cluster.cluster import NAMESPACE, unless_forbidden
from .._cluster.lease import locked
from .._drift.scan import repair
from .._errors import combined
from .._helm.manifest import name_of, owned_by
from .._records.record import History
from .check import problems_of
from .context import Context
from .decide import INSTALL, NONE, REPAIR
from .definitions import CrdWriter, await_established
from .observe import find_drift, observe
from .operation import Operation
from .plan import Plan
from .rehearse import reads_cluster, rehearse
from .release import Release
from .report import Outcome
from .shield import keep_for_good
from .takeover import settled


class Attempt:
    """Keeps `outcome` true as it goes, so that it also tells what a failed attempt did."""

    def __init__(self, outcome: Outcome, plans: dict[Release, Plan], context: Context) -> None:
        self._outcome, self._plans, self._context = outcome, plans, context
        self._release, self._locked = outcome.plan.release, False

    @property
    def plan(self) -> Plan:
        return self._outcome.plan

    def run(self, after_changes: bool) -> None:
        """`after_changes`: releases that this one needs have changed since it was planned."""
        context, key, policy = self._context, self._release.key, self._release.policy
        if self.plan.action == INSTALL and policy.create_namespace:
            self._create_namespace()
        with locked(context.cluster, context.bench, *key, policy.manner.timeout, context.dead_runs) as self._locked:
            history = self._outcome.history = settled(self._release, self._locked, context)
            if self._has_new_owner(history):
                context.bench.warn(f"Release {key} was taken over while this run waited, so it is not removed.")
                self._outcome.plan = self._plans[self._release] = Plan(self._release, history, NONE, ())
                return
            moved = history.position != self.plan.history.position
            if moved or self.plan.deferred or (after_changes and self._reads_cluster()):
                self._plan_again()
            self.plan.history = history
            if self.plan.action == REPAIR:
                self._repair()
            elif self.plan.action != NONE:
                self._operate()

    def _has_new_owner(self, history: History) -> bool:
        """A release that is pruned must still carry the labels that proved it ours."""
        proof = self._release.marks if self._release.pruned else {}
        return bool(history.latest and not proof.items() <= history.latest.labels.items())

    def _repair(self) -> None:
        record = self._outcome.history.records[-1]
        keep_for_good(record.key, {*record.templated_crds, *record.applied_crds}, self._context.cluster)
        for drift in sorted(self.plan.drift, key=lambda each: each.terminating):
            repair(drift, record, self._context.cluster)
            self._outcome.changed = True

    def _create_namespace(self) -> None:
        name = self._release.key.namespace
        with unless_forbidden():
            if self._context.cluster.get(NAMESPACE, "", name) is None:
                metadata = {"name": name, "labels": {"name": name}}  # as Helm labels it
                item = {"apiVersion": "v1", "kind": NAMESPACE.name, "metadata": metadata}
                # If the chart declares it too, Helm must find it marked as the release's.
                declared = any(
                    (each.get("kind"), name_of(each)) == (NAMESPACE.name, name) for each in self.plan.objects
                )
                try:
                    self._context.cluster.create(owned_by(item, *self._release.key) if declared else item)
                except ApiFailure as error:
                    if not error.conflict:
                        raise
                self._outcome.changed = True

    def _reads_cluster(self) -> bool:
        return bool(self._release.content and reads_cluster(self._release.content))

    def _plan_again(self) -> None:
        self._context.cluster.rediscover()
        plan = observe(self._release, self._outcome.history, self._context)
        rehearse(plan, self._context)
        self._outcome.plan = self._plans[self._release] = plan
        problems = problems_of(plan, self._plans, self._context)
        if problems:
            raise combined(problems)
        find_drift([plan], self._context)

    def _operate(self) -> None:
        # The chart may render more once its kinds exist.
        if self._define() and self._reads_cluster():
            self._plan_again()
            self._define()
        self._outcome.changed = True
        operation = Operation(self.plan, self._plans, self._locked, self._context)
        try:
            operation.run()
        finally:
            self._outcome.history, self._outcome.deleted = operation.history, operation.deleted

    def _define(self) -> bool:
        """Applies the CRDs. Says whether any was new."""
        crds = CrdWriter(self._release, self.plan.history, self._context, dry_run=False)
        try:
            crds.write(self.plan.rendition.definitions if self.plan.rendition else [])
        finally:
            self._outcome.changed |= bool(crds.changes)
        self.plan.held_crds = list(crds.held.values())
        # Those that were planned may just have been made by a release that runs beside this one.
        changes = [*crds.changes, *self.plan.crd_changes]
        await_established([change.after for change in changes], self._release, self._context)
        return any(change.before is None for change in changes)
