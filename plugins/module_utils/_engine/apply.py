"""Carries out the plan for one release, under its lock."""

from __future__ import annotations

from .._cluster.api import ApiFailure
from .._cluster.cluster import NAMESPACE, unless_forbidden
from .._cluster.lease import locked
from .._drift.scan import repair
from .._helm.manifest import name_of, owned_by
from .context import Context
from .decide import INSTALL, NONE, REPAIR
from .definitions import await_established, write_definitions
from .observe import find_drift, observe
from .operation import Operation
from .plan import Plan
from .rehearse import reads_cluster, rehearse
from .report import Outcome
from .takeover import settled


class Attempt:
    """Keeps `outcome` true as it goes, so that it also tells what a failed attempt did."""

    def __init__(self, outcome: Outcome, context: Context) -> None:
        self._outcome, self._context = outcome, context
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
            self._outcome.history = settled(self._release, self._locked, context)
            moved = self._outcome.history.position != self.plan.history.position
            deferred = self.plan.deploys and self.plan.rendition is None
            if moved or deferred or (after_changes and self._depends_on_cluster()):
                self._plan_again()
            self.plan.history = self._outcome.history
            if self.plan.action == REPAIR:
                self._outcome.changed = True
                for drift in self.plan.drift:
                    repair(drift, self._outcome.history.records[-1], context.cluster)
            elif self.plan.action != NONE:
                self._operate()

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

    def _depends_on_cluster(self) -> bool:
        """Helm renders an ordinary chart again by itself. What we took from our own render may be out of date."""
        content, rendition = self._release.content, self.plan.rendition
        return bool(content and rendition and (rendition.wrapped or rendition.definitions) and reads_cluster(content))

    def _plan_again(self) -> None:
        self._outcome.plan = observe(self._release, self._outcome.history, self._context)
        rehearse(self.plan, self._context)
        find_drift([self.plan], self._context)

    def _operate(self) -> None:
        # The chart may render more once its kinds exist.
        if self._define() and self._depends_on_cluster():
            rehearse(self.plan, self._context)
            self._define()
        self._outcome.changed = True
        operation = Operation(self.plan, self._locked, self._context)
        try:
            operation.run()
        finally:
            self._outcome.history = operation.history

    def _define(self) -> bool:
        """Applies the CRDs. Says whether any was new."""
        definitions = self.plan.rendition.definitions if self.plan.rendition else []
        changes = write_definitions(definitions, self._release, self._context, dry_run=False)
        self._outcome.changed |= bool(changes)
        # Those that were planned may just have been made by a release that runs beside this one.
        changes += self.plan.crd_changes
        await_established([change.after for change in changes], self._release, self._context)
        return any(change.before is None for change in changes)
