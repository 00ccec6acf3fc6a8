"""Carries out the plan for one release, under its lock."""

from __future__ import annotations

from contextlib import suppress

from .._cluster.api import ApiFailure
from .._cluster.cluster import NAMESPACE, unless_forbidden
from .._cluster.diagnosis import diagnose
from .._cluster.lease import locked
from .._cluster.waiting import pass_gates
from .._drift.scan import repair
from .._errors import Failure
from .._helm.manifest import name_of, objects_of, owned_by
from .._helm.operations import Operations
from .._records import mend, stamp
from .._records.record import History, Record
from .._records.stamp import Stamp
from .context import Context
from .decide import INSTALL, NONE, REPAIR, UNINSTALL, UPGRADE
from .definitions import await_established, write_definitions
from .plan import Plan, find_drift, observe, reads_cluster, work_out
from .release import Content
from .remains import clear_failed_attempts, clear_fields_edited_by_hand, clear_stale_hooks
from .rendition import Rendition
from .takeover import settled, unlock


class Attempt:
    """After `run`, `plan` is what was really attempted and `history` what came of it, also if `run` failed."""

    def __init__(self, plan: Plan, context: Context) -> None:
        self.plan, self.history, self.changed = plan, plan.history, False
        self._context, self._release, self._locked = context, plan.release, False
        key, connection = plan.release.key, context.cluster.kubeconfig.helm_flags
        self._helm = Operations(context.bench, connection, key.namespace, key.name, plan.release.policy.manner)

    def run(self, after_changes: bool) -> None:
        """`after_changes`: releases that this one needs have changed since it was planned."""
        try:
            if self.plan.action != NONE:
                self._change(after_changes)
            if self.plan.action in (NONE, REPAIR) and self._release.content:
                self._record_ownership()
                self._pass_gates()
        except Failure as error:
            raise Failure(self.plan.redactor().scrub(str(error))) from None

    def _change(self, after_changes: bool) -> None:
        context, key, policy = self._context, self._release.key, self._release.policy
        if self.plan.action == INSTALL and policy.create_namespace:
            self._create_namespace()
        with locked(context.cluster, context.bench, *key, policy.manner.timeout, context.dead_runs) as self._locked:
            self.history = settled(self._release, self._locked, context)
            moved = self.history.position != self.plan.history.position
            if moved or (after_changes and self._depends_on_cluster()):
                self._plan_again()
            self.plan.history = self.history
            if self.plan.action == REPAIR:
                self.changed = True
                for drift in self.plan.drift:
                    repair(drift, self.history.records[-1], context.cluster)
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
                self.changed = True

    def _depends_on_cluster(self) -> bool:
        """Helm renders an ordinary chart again by itself. What we took from our own render may be out of date."""
        content, rendition = self._release.content, self.plan.rendition
        if not (self.plan.deploys and content):
            return False
        return rendition is None or ((rendition.wrapped or bool(rendition.definitions)) and reads_cluster(content))

    def _plan_again(self) -> None:
        self.plan = observe(self._release, self.history, self._context)
        work_out(self.plan, self._context)
        find_drift([self.plan], self._context)

    def _operate(self) -> None:
        try:
            if self._release.content:
                self._deploy(self._release.content)
            else:
                self._uninstall()
        except Failure as error:
            raise Failure("\n".join([str(error), *self._after_failure()])) from None

    def _reread(self) -> History:
        self.history = self._context.store.reread(self._release.key)
        return self.history

    def _make_way(self) -> None:
        """Brings the records into a state that Helm can go on from without harm."""
        self.changed = True
        self.history = self.plan.history = unlock(self.history, self._context)
        mend.release_crds(self.history, self._context.store)
        self._reread()

    def _define(self) -> Rendition:
        def write() -> bool:
            assert self.plan.rendition
            changes = write_definitions(self.plan.rendition.definitions, self._release, self._context, dry_run=False)
            self.changed |= bool(changes)
            # Also those that a release running beside this one has just made.
            awaited = [change.after for change in (*self.plan.crd_changes, *changes)]
            await_established(awaited, self._release, self._context)
            return any(change.before is None for change in changes)

        if write() and self._depends_on_cluster():  # the chart may render more now that its kinds exist
            planned = self.plan.crd_changes
            work_out(self.plan, self._context)
            self.plan.crd_changes += planned
            write()
        assert self.plan.rendition
        return self.plan.rendition

    def _deploy(self, content: Content) -> None:
        rendition, plan, context = self._define(), self.plan, self._context
        self._make_way()
        clear_failed_attempts(plan, context)
        if not self._release.policy.manner.disable_hooks:
            clear_stale_hooks(rendition.hooks(plan.action), plan, context)
        if plan.action == INSTALL:
            self._helm.install(rendition.chart, content.values, self._labels(), rendition.wrapped)
        else:
            mend.modernise_for_upgrade(self.history, context.cluster, context.store)
            previous, server_side = self._reread().deployed, self.history.records[-1].server_side
            self._helm.upgrade(rendition.chart, content.values, self._labels(), rendition.wrapped, server_side)
            if previous and previous.server_side:
                clear_fields_edited_by_hand(plan, previous, context)
        self._reread()
        self._pass_gates()

    def _labels(self) -> dict[str, str]:
        revision, action = self.history.next_revision, self.plan.action
        assert self._release.fingerprint
        return {
            **Stamp(revision, self._release.fingerprint).labels(),
            **self._release.marks,
            stamp.ACTION: action,
            stamp.CLAIM: self._claim(f"pending-{action}", revision),
        }

    def _claim(self, status: str, revision: int) -> str:
        return stamp.claim(status, revision) if self._locked else "none"

    def _label(self, record: Record, labels: dict[str, str]) -> None:
        if not labels.items() <= record.labels.items():
            self._context.store.save(record.edited(labels))

    def _uninstall(self) -> None:
        self._make_way()
        mend.complete_latest(self.history, self._context.cluster, self._context.store)
        latest = self._reread().records[-1]
        if not self._release.policy.manner.disable_hooks:
            hooks = [each for each in latest.hooks if each.hooks & {"pre-delete", "post-delete"}]
            clear_stale_hooks(hooks, self.plan, self._context)
        self._label(latest, {stamp.CLAIM: self._claim("uninstalling", latest.revision)})
        self._helm.uninstall()
        self._reread()

    def _pass_gates(self) -> None:
        policy = self._release.policy
        pass_gates(policy.gates, policy.manner.timeout, self._context.cluster, self._context.bench)

    def _record_ownership(self) -> None:
        """Labels only: the release gets no revision, and the task no change."""
        latest, fingerprint = self.history.records[-1], self._release.fingerprint
        assert fingerprint
        # If it fails, the next run compares again.
        with suppress(ApiFailure):
            self._label(latest, {**Stamp(latest.revision, fingerprint).labels(), **self._release.marks})

    def _after_failure(self) -> list[str]:
        plan, context = self.plan, self._context
        hooks = objects_of(plan.rendition.hooks(plan.action)) if plan.rendition else []
        notes: list[str] = []
        try:
            notes += diagnose(plan.identified([*plan.objects, *hooks], context), context.cluster)
            latest = self._reread().latest
            # Our Helm has ended, so what it left pending can be freed for plain Helm too.
            if latest and latest.claimed and plan.action != UNINSTALL:
                self.history = unlock(self.history, context)
            if self._release.policy.rollback_on_failure and plan.deploys:
                notes += self._roll_back()
        except Failure as error:
            notes.append(f"Then this failed too: {error}")
        return notes

    def _roll_back(self) -> list[str]:
        """Not Helm's --atomic, which uninstalls a failed first install and its volumes with it."""
        store, latest = self._context.store, self.history.latest
        if not (latest and latest.stamp and latest.stamp.revision == latest.revision > self.plan.history.position[0]):
            return []  # nothing of ours reached the cluster
        good = (each for each in reversed(self.history.records[:-1]) if each.status in ("deployed", "superseded"))
        target = next(good, None) if self.plan.action == UPGRADE else None
        if target is None:
            return ["There is no good revision to return to. The release's objects and volumes stay for the next run."]
        mend.complete_latest(self.history, self._context.cluster, store)
        # The new revision takes its labels from the target.
        self._label(target, {stamp.CLAIM: self._claim("pending-rollback", self.history.next_revision)})
        try:
            self._helm.rollback(target.revision, target.server_side)
        finally:
            self._reread()
        return [f"It was rolled back to revision {target.revision}."]
