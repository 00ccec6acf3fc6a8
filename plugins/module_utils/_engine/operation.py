"""One install, upgrade or uninstall by Helm, with what must come before it and after its failure."""

from __future__ import annotations

from .._cluster.diagnosis import diagnose
from .._cluster.waiting import pass_gates
from .._errors import Failure
from .._helm.commands import Commands
from .._helm.manifest import Document, objects_of
from .._helm.repeats import repeats_a_key
from .._records import mend, stamp
from .._records.record import History, Record
from .._records.stamp import Stamp
from . import remains
from .context import Context
from .decide import INSTALL, UNINSTALL
from .plan import Plan
from .takeover import unlock


class Operation:
    """No other operation holds the release. `history` follows it as it goes on."""

    def __init__(self, plan: Plan, locked: bool, context: Context) -> None:
        self.history = plan.history
        self._plan, self._locked, self._context = plan, locked, context
        self._key, self._policy = plan.release.key, plan.release.policy
        self._helm = Commands(context.bench, context.cluster.kubeconfig.helm_flags, *self._key, self._policy.manner)
        self._revision: int | None = None  # the one that Helm was asked to make
        self._good: Record | None = None  # the one before it

    def run(self) -> None:
        try:
            self._plan.history = unlock(self.history, self._context)
            mend.disown_precious(self._plan.history, self._context.store)
            self._reread()
            if self._plan.action == UNINSTALL:
                self._uninstall()
            else:
                self._deploy()
        except Failure as error:
            raise Failure("\n".join([str(error), *self._after_failure()])) from None

    def _reread(self) -> History:
        self.history = self._context.store.reread(self._key)
        return self.history

    def _claim(self, status: str, revision: int) -> dict[str, str]:
        return {stamp.CLAIM: stamp.claim(status, revision) if self._locked else "none"}

    def _clear_stale(self, hooks: list[Document]) -> None:
        if not self._policy.manner.disable_hooks:
            remains.clear_stale_hooks(hooks, self._plan, self._context)

    def _deploy(self) -> None:
        plan, context = self._plan, self._context
        rendition, content = plan.rendition, plan.release.content
        assert rendition
        assert content
        remains.clear_failed_attempts(plan, context)
        self._clear_stale(rendition.hooks(plan.action))
        if repeats_a_key(objects_of(rendition.documents)):
            self._helm.apply_client_side()
        if plan.action == INSTALL:
            self._helm.install(rendition.chart, content.values, self._next_labels(), rendition.wrapped)
        else:
            mend.modernise_for_upgrade(self.history, context.cluster, context.store)
            self._good, server_side = self._reread().last_good, self.history.records[-1].server_side
            self._helm.upgrade(rendition.chart, content.values, self._next_labels(), rendition.wrapped, server_side)
        remains.even_out(plan, self._good, self._reread().records[-1], context)
        pass_gates(self._policy.gates, self._policy.manner.timeout, context.cluster, context.bench)

    def _next_labels(self) -> dict[str, str]:
        release, action = self._plan.release, self._plan.action
        assert release.fingerprint
        self._revision = revision = self.history.next_revision
        claim = self._claim(f"pending-{action}", revision)
        return {**Stamp(revision, release.fingerprint).labels(), **release.marks, stamp.ACTION: action, **claim}

    def _uninstall(self) -> None:
        mend.complete_latest(self.history, self._context.cluster, self._context.store)
        latest = self._reread().records[-1]
        self._clear_stale([each for each in latest.hooks if each.hooks & {"pre-delete", "post-delete"}])
        self._context.store.label(latest, self._claim("uninstalling", latest.revision))
        self._helm.uninstall()
        self._reread()

    def _after_failure(self) -> list[str]:
        plan, context = self._plan, self._context
        hooks = objects_of(plan.rendition.hooks(plan.action)) if plan.rendition else []
        notes: list[str] = []
        try:
            notes += diagnose(plan.identified([*plan.objects, *hooks], context), context.cluster)
            if self._reread().position[0] == self._revision:
                # Our Helm has ended, so what it left pending can be freed for plain Helm too.
                if self.history.records[-1].claimed:
                    self.history = unlock(self.history, context)
                if self._policy.rollback_on_failure:
                    notes.append(self._roll_back())
        except Failure as error:
            notes.append(f"Then this failed too: {error}")
        return notes

    def _roll_back(self) -> str:
        """Not Helm's --atomic, which uninstalls a failed first install and its volumes with it."""
        revision = self._good.revision if self._good else None
        target = next((record for record in self.history.records if record.revision == revision), None)
        if target is None:
            return "There is no good revision to return to. The release's objects and volumes stay for the next run."
        mend.complete_latest(self.history, self._context.cluster, self._context.store)
        # The new revision takes its labels from the target.
        self._context.store.label(target, self._claim("pending-rollback", self.history.next_revision))
        try:
            self._helm.rollback(target.revision, target.server_side)
        finally:
            self._reread()
        return f"It was rolled back to revision {target.revision}."
