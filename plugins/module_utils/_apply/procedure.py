"""Takes one release through the steps of its change, and keeps the account of what they did."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from .._base.errors import as_failure
from .._change.changes import Deploy, Keep, Repair, RollBack, Uninstall
from .._change.decide import NONE, UPGRADE, ReleaseState
from .._crds.update import HeldCrd
from .._deletion.deletions import warn_of_kept
from .._deletion.guard import Verdict
from .._health.readiness import Rejected, wait_until_ready
from .._health.rules import Unhealthy
from .._health.waiting import wait_for_conditions
from .._model.record import History, Record
from .._model.run_note import CONVERT
from .._plan.plan import ReleasePlan
from .._plan.secrets import without_secrets
from .._secrets.given import secret_paths
from .context import Run, Tools
from .outcome import Outcome
from .recovery import Recovery
from .rivals import naming_rivals
from .stale_hooks import delete_stale_hooks
from .steps.approve import approve
from .steps.clear_failed import clear_failed
from .steps.create_namespace import create_namespace
from .steps.deploy import deploy
from .steps.hand_over import hand_over, with_final_verdicts
from .steps.label import label
from .steps.label_namespace import due_labels, label_namespace
from .steps.lock import is_stale, lock
from .steps.reconcile import finish_reconciling, reconcile
from .steps.repair import repair
from .steps.resize import finish_replacement, resize
from .steps.roll_back import roll_back
from .steps.test import test
from .steps.uninstall import uninstall
from .steps.validate import validate
from .steps.write_crds import CrdWriter


class Procedure:
    def __init__(self, plan: ReleasePlan, run: Run) -> None:
        self._plan, self._run, self._policy = plan, run, plan.release.policy
        self._tools = Tools.for_release(plan.change, run)
        self._revisions, self._lease = self._tools.revisions, ExitStack()
        self._validation = plan.validation
        self._changed = False
        self._reached_gates = False
        self._deleted: list[Verdict] = []
        self._held_crds: tuple[HeldCrd, ...] = plan.change.held_crds
        self._unhealthy: Unhealthy | None = None
        self._notes: list[str] = []  # these follow the error's message

    def carry_out(self, needs_have_run: bool) -> Outcome:
        """`needs_have_run` says that releases which this one needs have changed or waited since it was planned."""
        started, error = time.monotonic(), None
        try:
            with self._lease:
                self._prepare(needs_have_run)
                self._apply()
        except Exception as failure:
            if isinstance(failure, Rejected) and not (failure.blamed and failure.blamed.is_hook):
                self._reached_gates = True  # Helm's own wait is the first of them
            message = "\n".join([str(as_failure(failure)), *self._notes])
            error = without_secrets([message], self._plan.change, self._run.cluster, self._run.helm)[0]
        self._pass_on_warnings()
        done = (self._validation.not_validated, self._changed, tuple(self._deleted), self._held_crds, error)
        seconds, unhealthy = time.monotonic() - started, None if error else self._unhealthy
        history, is_unready = self._revisions.history, bool(error) and self._reached_gates
        return Outcome(self._plan, history, *done, seconds=seconds, unhealthy=unhealthy, is_unready=is_unready)

    def _pass_on_warnings(self) -> None:
        """Helm may have met warnings that no dry run did, as in a namespace that did not exist yet."""
        said = list(dict.fromkeys(self._tools.commands.warnings))
        for text in without_secrets(said, self._plan.change, self._run.cluster, self._run.helm):
            if not any(text in each for each in self._validation.warnings):
                self._run.warn(f"Release {self._plan.key}: the server warns: {text}")

    def _prepare(self, needs_have_run: bool) -> None:
        """Afterwards the plan is final. A failure until then leaves the release itself untouched."""
        change, run = self._plan.change, self._run
        stale = is_stale(change, needs_have_run, run.cluster)
        if isinstance(change, Keep) and not (change.needs_lock or stale):
            return
        self._changed |= create_namespace(change, self._due_labels(), run.cluster, self._tools.writer)
        self._lease.enter_context(lock(self._revisions, self._policy, run))
        if finish_replacement(change, self._tools):
            self._changed = True
            self._plan_again()
            self._revisions.note_replacement(None)
        elif stale or self._plan.resizes or not change.expects(self._revisions.history):
            self._plan_again()
        else:  # the plan saw only the recent revisions, and their labels may have changed
            self._plan = self._plan._replace(change=replace(change, history=self._revisions.history))
        self._label_namespace()
        if self._write_crds():  # the chart may render more once its kinds exist
            self._plan_again()
            self._write_crds()
        if isinstance(self._plan.change, Deploy):
            resized = {each.ref for each in self._plan.resizes}
            self._validation = validate(self._plan.change, self._plan.validation, resized, run)

    def _plan_again(self) -> None:
        run = self._run
        plan = run.planner.plan_again(self._plan.release, self._revisions.history, run.changes)
        if run.required:
            run.required.require_one(plan)
        self._plan, run.changes[plan.key] = plan, plan.change
        self._validation, self._held_crds = plan.validation, plan.change.held_crds
        if plan.change.decision.state == ReleaseState.HAS_NEW_OWNER:
            run.warn(f"Release {plan.key} was taken over while this run waited, so it is not removed.")

    def _due_labels(self) -> dict[str, str]:
        change = self._plan.change
        if change.action == NONE or not change.release.inputs:
            return {}
        return due_labels(change, list(self._run.changes.values()))

    def _label_namespace(self) -> None:
        """The release counts as changed even if another release of the run was quicker to set its labels."""
        self._changed |= label_namespace(
            self._plan.key.namespace, self._due_labels(), self._run.cluster, self._tools.writer
        )
        self._changed |= bool(self._plan.change.labelling.to_set)

    def _write_crds(self) -> bool:
        if not isinstance(self._plan.change, Deploy):
            return False
        crds = CrdWriter(self._plan.change, self._run)
        try:
            return crds.write()
        finally:
            self._changed |= bool(crds.changes)
            self._held_crds = tuple(crds.held.values())

    def _apply(self) -> None:
        change = self._plan.change
        if isinstance(change, Keep):
            self._keep(change)
        elif isinstance(change, Deploy):
            self._deploy(change)
        elif isinstance(change, RollBack):
            self._roll_back(change)
        elif isinstance(change, Uninstall):
            self._uninstall(change)
        else:
            raise AssertionError("A release whose needs are done is rendered, or its plan fails.")

    def _keep(self, change: Keep) -> None:
        tools = self._tools
        if change.is_idle:
            self._unhealthy = change.unhealthy
        if isinstance(change, Repair):
            tools.monitor.remember(each.wanted for each in change.drift)
            for _ in repair(change, tools.cluster, tools.writer):
                self._changed = True
        if change.lacks_labels:
            label(change, self._revisions)
        if change.is_unproven:
            self._changed |= finish_reconciling(tools, self._run.warn)
        elif not change.runs_tests:
            self._lease.close()  # a mere wait must not hold up other runs
        try:
            self._pass_gates()
        except Exception as error:
            self._notes = Recovery(self._plan, error, tools, self._run).diagnose_only()
            raise
        if change.is_unproven:
            approve(self._revisions)

    def _deploy(self, change: Deploy) -> None:
        tools = self._tools
        with self._recovering():
            self._revisions.fail_pending()
            self._revisions.mark(change.release.marks, secret_paths(change.release))
            self._hand_over()
            for each in self._plan.resizes:
                self._run.say(f"{change.key}: resizing the volumes of {each.ref}")
                resize(each, tools)
                self._changed = True
            clear_failed(change, tools.cluster, tools.writer)
            if change.action == UPGRADE:
                history = self._revisions.history
                self._revisions.modernise_for_upgrade(
                    lambda base: tools.recorder.labels(change, history, CONVERT, base.chart_label)
                )
        previous = self._revisions.history.last_applied if change.action == UPGRADE else None
        with self._recovering(self._revisions.history):
            with naming_rivals(self._plan, self._run):
                deploy(change, self._plan.verdicts, self._validation.client_side, tools, self._run.warn)
            self._changed = True
            self._finish_revision(previous)

    def _roll_back(self, change: RollBack) -> None:
        with self._recovering():
            self._revisions.fail_pending()
            self._hand_over()
            delete_stale_hooks(change.install_hooks, change, self._tools.cluster, self._tools.writer)
        before = self._revisions.history
        prunes = not change.release.undoing  # the run that is undone is known only by its revisions
        with self._recovering(before):
            self._changed = True
            back = replace(change, target=before.find(change.target.revision) or change.target)  # as it is stored now
            roll_back(self._plan, back, self._plan.verdicts, self._validation, prunes, self._tools, self._run)
            self._finish_revision(before.current)

    def _uninstall(self, change: Uninstall) -> None:
        with self._recovering():
            self._revisions.fail_pending()
            self._hand_over()
            self._changed = True
            uninstall(change, self._plan.verdicts, self._tools)

    def _hand_over(self) -> None:
        self._plan = with_final_verdicts(self._plan, dict(self._run.changes), self._tools.cluster)
        warn_of_kept(self._plan.key, self._plan.verdicts, self._run.warn)
        self._deleted = list(self._plan.deletes)
        self._run.recorder.note_moves(self._plan)
        hand_over(self._plan, self._tools.writer)

    def _finish_revision(self, previous: Record | None) -> None:
        self._revisions.reread()
        if self._plan.history.latest or self._plan.existing:
            reconcile(previous, self._policy.drift_ignore, self._tools, self._run.warn)
        self._label_namespace()  # the chart's own Namespace may have given up one of the labels, which is then gone
        self._pass_gates()
        approve(self._revisions)

    def _pass_gates(self) -> None:
        change, policy, run = self._plan.change, self._policy, self._run
        self._reached_gates = True
        if change.release.waits and policy.helm.wait:
            latest, is_kept = self._revisions.latest, isinstance(change, Keep)
            self._unhealthy = wait_until_ready(latest, self._changed, self._tools.monitor, run.warn, is_kept=is_kept)
        if change.release.waits and policy.wait_for:
            wait_for_conditions(policy.wait_for, policy.helm.timeout, self._tools.monitor)
        if change.runs_tests and not self._revisions.latest.tests:
            run.warn(f"Release {change.key}: test is set, but its chart has no tests.")
        elif change.runs_tests:
            self._changed = True
            run.say(f"{change.key}: tests started")
            test(change, self._tools, run.warn)

    @contextmanager
    def _recovering(self, before: History | None = None) -> Iterator[None]:
        """`before` is the history to which the block is to add a revision."""
        try:
            yield
        except Exception as error:
            done = Recovery(self._plan, error, self._tools, self._run).recover(before, self._deleted)
            self._changed |= done.changed
            self._deleted, self._notes = done.deleted, done.notes
            raise
