"""One install, upgrade or uninstall by Helm, with what must come before it and after its failure."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .._chart.model import Chart
from .._cluster.cluster import CRD, unless_forbidden
from .._cluster.diagnosis import diagnose
from .._cluster.waiting import pass_gates
from .._errors import Failure, as_failure
from .._helm.commands import Commands
from .._helm.manifest import Document, Object, dig, is_crd, is_terminating, name_of, objects_of, owner_of
from .._helm.repeats import repeats_a_key
from .._records import mend, stamp
from .._records.record import History, Record
from .._records.stamp import Stamp
from . import remains
from .context import Context
from .decide import INSTALL, UNINSTALL, UPGRADE
from .definitions import CrdWriter
from .deletions import Plans, find_deletions, neighbours_of, stored_objects, warn_of_kept
from .guard import Cause, Leaving, Verdict, examine, is_volume, may_hold_data
from .plan import Plan
from .rendition import make_rendition
from .shield import hand_over, keep_for_good, shielded
from .spared import find_spared, with_spared
from .takeover import unlock


class Operation:
    """No other operation holds the release. `history` and `deleted` follow it as it goes on."""

    def __init__(self, plan: Plan, plans: Plans, locked: bool, context: Context) -> None:
        self.history = plan.history
        self.deleted: list[Verdict] = []
        self._plan, self._plans, self._locked, self._context = plan, plans, locked, context
        self._key, self._policy = plan.release.key, plan.release.policy
        self._helm = Commands(context.bench, context.cluster.kubeconfig.helm_flags, *self._key, self._policy.manner)
        self._revision: int | None = None  # the one that Helm was asked to make
        self._good: Record | None = None  # the one before it

    def run(self) -> None:
        try:
            self._plan.history = self.history = unlock(self.history, self._context)
            verdicts = self._verdicts()
            if self._plan.action == UNINSTALL:
                self._uninstall(verdicts)
            else:
                self._deploy(verdicts)
        except Exception as error:
            raise Failure("\n".join([str(as_failure(error)), *self._after_failure()])) from None

    def _reread(self) -> History:
        self.history = self._context.store.reread(self._key)
        return self.history

    def _claim(self, status: str, revision: int) -> dict[str, str]:
        return {stamp.CLAIM: stamp.claim(status, revision) if self._locked else "none"}

    def _clear_stale(self, hooks: list[Document]) -> None:
        if not self._policy.manner.disable_hooks:
            remains.clear_stale_hooks(hooks, self._plan, self._context)

    def _verdicts(self) -> list[Verdict]:
        """Asks the guard again, since objects may have changed hands. Nothing goes that the plan did not list."""
        planned = {each.ref for each in self._plan.verdicts if not each.stays}
        verdicts = [
            each if each.stays or each.ref in planned else each._replace(stays=True, why="the plan did not list it")
            for each in find_deletions(self._plan, self._plans, self._context)
            if each.cause or each.ref in planned
        ]
        warn_of_kept(self._key, verdicts, self._context)
        return verdicts

    def _let_go(self, verdicts: list[Verdict]) -> None:
        """Hands over what moves to another release, and deletes what Helm would overlook."""
        self.deleted += [each for each in verdicts if not each.stays]
        for each in verdicts:
            if each.live and each.heir and owner_of(each.live) == self._key:
                hand_over(each.live, each.heir, self._context.cluster)
            elif each.live and each.cause == Cause.CLEAN_UP and not each.stays:
                self._context.cluster.delete(each.live)

    @contextmanager
    def _protecting(self, verdicts: list[Verdict]) -> Iterator[None]:
        """Helm may remove the policy from an object whose chart dropped it, so it is also set afterwards."""
        cluster, rendition = self._context.cluster, self._plan.rendition
        crds = {name for record in self.history.records for name in record.templated_crds}
        crds.update(name_of(item) for item in (rendition.templated_crds if rendition else ()))
        try:
            with shielded([each for each in verdicts if each.cause != Cause.CLEAN_UP], cluster):
                keep_for_good(self._key, crds, cluster)
                yield
        finally:
            with suppress(Failure):
                keep_for_good(self._key, crds, cluster)

    def _deploy(self, verdicts: list[Verdict]) -> None:
        plan, context, content = self._plan, self._context, self._plan.release.content
        assert plan.rendition
        assert content
        if context.store.mark(self.history, plan.release.marks):
            self._reread()
        self._let_go(verdicts)
        for live in plan.existing.values():
            hand_over(live, self._key, context.cluster)
        remains.clear_failed_fields(plan, context)
        self._clear_stale(plan.rendition.hooks(plan.action))
        if repeats_a_key(objects_of(plan.rendition.documents)):
            self._helm.apply_client_side()
        chart, wrapped = self._chart_for_helm()
        with self._protecting(verdicts):
            if plan.action == INSTALL:
                self._helm.install(chart, content.values, self._next_labels(), wrapped)
            else:
                if mend.modernise_for_upgrade(self.history, context.cluster, context.store):
                    self._reread()
                self._good, server_side = self.history.last_good, self.history.records[-1].server_side
                self._helm.upgrade(chart, content.values, self._next_labels(), wrapped, server_side)
        remains.even_out(plan, self._good, self._reread().records[-1], context)
        pass_gates(self._policy.gates, self._policy.manner.timeout, context.cluster, context.bench)

    def _chart_for_helm(self) -> tuple[Chart, bool]:
        plan, context, rendition = self._plan, self._context, self._plan.rendition
        assert rendition
        base = self.history.deployed or self.history.current
        spared = find_spared(rendition.objects, base, context) if base else {}
        if spared and not rendition.can_wrap:
            rendition = make_rendition(plan.release, self.history, plan.action == UPGRADE, context, can_wrap=True)
        documents, entries = with_spared(rendition.documents, spared, self._key.namespace, context)
        return rendition.chart_for([*documents, *self._carried_crds(rendition.templated_crds)], entries)

    def _carried_crds(self, templated: list[Object]) -> Iterator[Document]:
        """Helm 3 cannot roll back to a revision with a CRD that the current one lacks. So those stay, as they are."""
        stored = {name for record in self.history.records for name in record.templated_crds}
        for item in templated if self._policy.crds != "skip" else ():
            live = None
            with unless_forbidden():
                live = self._context.cluster.get(CRD, "", name_of(item)) if name_of(item) in stored else None
            if live and owner_of(live) == self._key:
                spec = {key: live["spec"][key] for key in item["spec"] if key in live["spec"]}
                yield Document(f"crd/{name_of(item)}.yaml", "", ()).holding([{**item, "spec": spec}])

    def _next_labels(self) -> dict[str, str]:
        release, action = self._plan.release, self._plan.action
        assert release.fingerprint
        assert self._plan.rendition
        if release.fingerprint.options != self._policy.digest():  # a program cannot run from a private copy
            raise Failure("The post-renderer was edited while this run waited. Run again.")
        self._revision = revision = self.history.next_revision
        labels = Stamp(revision, release.fingerprint, self._plan.rendition.capabilities).labels()
        return {**labels, **release.marks, stamp.ACTION: action, **self._claim(f"pending-{action}", revision)}

    def _uninstall(self, verdicts: list[Verdict]) -> None:
        context, latest = self._context, self.history.records[-1]
        if self.history.current is None:  # only the history is left
            self._helm.uninstall()
        else:
            self._clear_stale([each for each in latest.hooks if each.hooks & {"pre-delete", "post-delete"}])
            self._let_go(verdicts)
            going = {each.ref for each in verdicts if not each.stays}
            claim = self._claim("uninstalling", latest.revision)
            with (
                self._protecting([]),
                mend.keeping_all_but(going, latest.edited(claim), context.cluster, context.store),
            ):
                self._helm.uninstall()
        self._reread()

    def _after_failure(self) -> list[str]:
        plan, context = self._plan, self._context
        notes: list[str] = []
        try:
            hooks = objects_of(plan.rendition.hooks(plan.action)) if plan.rendition else []
            notes += diagnose(plan.identified([*plan.objects, *hooks], context), context.cluster)
            if self._reread().position[0] == self._revision:
                # Our Helm has ended, so what it left pending can be freed for plain Helm too.
                if self.history.records[-1].claimed:
                    self.history = unlock(self.history, context)
                if self._policy.rollback_on_failure:
                    notes.append(self._roll_back())
        except Exception as error:
            notes.append(f"Then this failed too: {as_failure(error)}")
        with suppress(Failure):
            self.deleted = [each for each in self.deleted if self._is_gone(each)]
        return notes

    def _is_gone(self, verdict: Verdict) -> bool:
        now = self._context.cluster.live([(verdict.ref, verdict.live)]).get(verdict.ref) if verdict.live else None
        return not now or is_terminating(now) or now["metadata"]["uid"] != dig(verdict.live, "metadata", "uid")

    def _roll_back(self) -> str:
        """Not Helm's --atomic, which uninstalls a failed first install and its volumes with it."""
        context, revision = self._context, self._good.revision if self._good else None
        target = next((record for record in self.history.records if record.revision == revision), None)
        if target is None:
            return "There is no good revision to return to. The release's objects and volumes stay for the next run."
        if obstacle := self._rollback_obstacle(target):
            return f"It was not rolled back, since {obstacle}."
        verdicts = self._rollback_verdicts(target)
        warn_of_kept(self._key, verdicts, context)
        self.deleted += [each for each in verdicts if not each.stays]
        mend.complete_for_rollback(self.history.records[-1], target, context.cluster, context.store)
        # The new revision takes its labels from the target.
        context.store.label(target, self._claim("pending-rollback", self.history.next_revision))
        try:
            with self._protecting(verdicts):
                self._helm.rollback(target.revision, target.server_side)
        finally:
            self._reread()
        return f"It was rolled back to revision {target.revision}."

    def _rollback_obstacle(self, target: Record) -> str | None:
        """Helm would put a CRD back as the target has it, whatever resources or other releases need."""
        writer = CrdWriter(self._plan.release, self.history, self._context, dry_run=True)
        stored = {ref: item for ref, item in stored_objects(target, self._context).items() if is_crd(item)}
        for ref, live in self._context.cluster.live(stored.items()).items():
            held = writer.merge(stored[ref], live)[1] if live else None
            if held:
                return f"revision {target.revision} would take {', '.join(held.kept)} from {ref}, and {held.reason}"
        return None

    def _rollback_verdicts(self, target: Record) -> list[Verdict]:
        """A rollback removes only what this run made, and no volume. Beside a volume, the Secrets stay too."""
        plan, context = self._plan, self._context
        wanted = stored_objects(target, context)
        failed = stored_objects(self.history.records[-1], context)
        leaving = [Leaving(ref, item, Cause.ROLLBACK) for ref, item in failed.items() if ref not in wanted]
        verdicts = examine(leaving, self._key, neighbours_of(plan, self._plans, context), context.cluster)
        has_volume = any(is_volume(each.ref) for each in verdicts)
        why = "it is left from a failed revision, and may hold data. Delete it if it is unused"

        def stays(verdict: Verdict) -> bool:
            ref = verdict.ref
            return (
                is_volume(ref) or (ref.kind == "Secret" and has_volume) or (ref in plan.existing and may_hold_data(ref))
            )

        return [
            each._replace(stays=True, why=why) if not each.stays and stays(each) else each
            for each in verdicts
            if each.cause
        ]
