"""Does what follows a failure: it marks the revision, finds the cause, and rolls back or cleans up if asked to."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from .._base.errors import Failure, as_failure
from .._change.changes import Deploy, RollBack
from .._change.decide import UPGRADE, Decision, ReleaseState
from .._change.labelling import Labelling
from .._deletion.deletions import deletions_after_failure, lost_by_scaling, warn_of_kept
from .._deletion.examination import examine_hooks
from .._deletion.guard import Verdict, delete_policy
from .._deletion.protection import forbidden, loss
from .._health.readiness import Rejected, wait_until_ready
from .._model.clock import seconds_at
from .._model.manifest import dig, is_kept, is_terminating, objects_of
from .._model.record import History, Record
from .._plan.dry_run import ask_server
from .._plan.plan import ReleasePlan
from .._plan.refusals import Validation
from .._plan.rollback import crd_obstacle, refused_objects, what_stays
from .context import Run, Tools
from .steps.approve import approve
from .steps.deploy import may_prune
from .steps.diagnose import diagnose
from .steps.hand_over import delete_overlooked
from .steps.mark_failed import mark_failed
from .steps.reconcile import reconcile
from .steps.roll_back import roll_back


class Aftermath(NamedTuple):
    changed: bool
    deleted: list[Verdict]
    notes: list[str]  # these follow the error's message


class Recovery:
    """No step here depends on another, so a report that fails never costs the rollback."""

    def __init__(self, plan: ReleasePlan, error: Exception, tools: Tools, run: Run) -> None:
        self._plan, self._tools, self._run, self._revisions = plan, tools, run, tools.revisions
        self._rejection = error if isinstance(error, Rejected) else None
        self._deleted: list[Verdict] = []
        self._notes: list[str] = []

    def diagnose_only(self) -> list[str]:
        """This is for a release that got no new revision."""
        self._attempt("the search for the cause", lambda: self._diagnose(self._revisions.history.current))
        return self._notes

    def recover(self, before: History | None, doomed: Sequence[Verdict]) -> Aftermath:
        """`before` is the history as Helm found it, if it was to add a revision. It was to delete what is `doomed`."""
        change, policy = self._plan.change, self._plan.release.policy
        self._attempt("marking the revision as bad", lambda: self._mark_failed(before))
        made = self._made(before) or (None if change.deploys else self._revisions.history.current)
        self._attempt("the search for the cause", lambda: self._diagnose(made))
        if before and isinstance(change, Deploy) and policy.rollback_on_failure:
            self._attempt("the rollback", lambda: self._roll_back(change, before))
        elif before and change.action == UPGRADE and policy.cleanup_on_fail:
            self._attempt("the clean-up", lambda: self._clean_up(before))
        deleted = list({each.ref: each for each in (*doomed, *self._deleted)}.values())
        with suppress(Failure):
            deleted = list(filter(self._is_gone, deleted))
        return Aftermath(self._tools.writer.has_written or self._helm_wrote(before), deleted, self._notes)

    def _attempt(self, what: str, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception as error:
            self._notes.append(f"Then {what} failed too: {as_failure(error)}")

    def _made(self, before: History | None) -> Record | None:
        """Returns the revision that Helm was asked for, if it got that far."""
        latest = self._revisions.history.current
        return latest if before and latest and latest.revision == before.next_revision else None

    def _helm_wrote(self, before: History | None) -> bool:
        """Helm writes its record first. If the records are as they were, it has changed nothing."""
        with suppress(Failure):
            return before is not None and self._revisions.reread().position != before.position
        return True

    def _mark_failed(self, before: History | None) -> None:
        self._revisions.reread()
        if self._made(before):
            mark_failed(self._plan.change, bool(self._rejection), self._revisions)

    def _diagnose(self, record: Record | None) -> None:
        blamed = self._rejection.blamed if self._rejection else None
        if record:
            with suppress(Failure):  # the cluster may be the very thing that is down
                self._notes += diagnose(record, blamed, self._plan.change, self._tools.monitor, self._run.helm)
        hook = blamed.live if blamed and blamed.is_hook else None
        if hook and "hook-failed" in delete_policy(hook) and not is_kept(hook):
            self._tools.writer.delete(hook)  # Helm was stopped before it could, and the hook might still start

    def _clean_up(self, before: History) -> None:
        """This stands in for Helm's --cleanup-on-fail, which would pass no guard.

        A revision that Helm took for a success keeps its objects, as it would with Helm alone.
        """
        history, failed = self._revisions.reread(), self._made(before)
        if before.last_applied and history.deployed and failed and failed.status == "failed":
            for each in self._judge(failed, before.last_applied):
                if each.live and each.goes:
                    self._tools.writer.delete(each.live)

    def _roll_back(self, change: Deploy, before: History) -> None:
        """Helm's --atomic would uninstall a failed first install, volumes and all."""
        history, failed, tools, run = self._revisions.reread(), self._made(before), self._tools, self._run
        if failed is None:
            return
        good = before.last_good if change.action == UPGRADE else None
        target = history.find(good.revision) if good else None
        if target is None:
            self._notes.append(
                "There is no good revision to return to. The release's objects and volumes stay for the next run."
            )
            return
        at_stake = self._data_at_stake(failed, target)
        if lost := forbidden(filter(self._is_older_than_the_run, at_stake), change.release):
            self._notes.append(f"It was not rolled back, since that would {'; '.join(map(loss, lost))}.")
        elif obstacle := crd_obstacle(change.release, history, target, run.cluster, run.store, run.warn):
            self._notes.append(f"It was not rolled back, since {obstacle}.")
        else:
            run.say(f"{change.key}: rollback to revision {target.revision} started")
            verdicts = self._judge(failed, target)
            self._deleted += (each for each in at_stake if each.goes)
            back = RollBack(change.release, history, Decision(ReleaseState.PAST_TARGET), (), (), Labelling(), target)
            validation, staying = self._validate(back)
            roll_back(self._plan, back, verdicts, validation, may_prune(change), tools, run)
            delete_overlooked(verdicts, tools.writer)
            self._notes.append(f"It was rolled back to revision {target.revision}.")
            self._notes += staying
            reconcile(before.last_applied, change.release.policy.drift_ignore, tools, run.warn)
            wait_until_ready(self._revisions.latest, True, tools.monitor, run.warn, fail_fast=False)
            approve(self._revisions)

    def _validate(self, back: RollBack) -> tuple[Validation, list[str]]:
        """Returns the answers, and notes on what stays. One object that cannot go back must not hold up the others."""
        run = self._run
        with suppress(Failure):
            validation, _ = ask_server(back, {}, run.cluster, run.helm, run.warn)
            return validation, [*refused_objects(back, validation, run.cluster), *what_stays(back, run.cluster)]
        return Validation(), []

    def _judge(self, failed: Record, target: Record) -> list[Verdict]:
        plan, run = self._plan, self._run
        verdicts = deletions_after_failure(plan.change, plan.existing, dict(run.changes), failed, target, run.cluster)
        warn_of_kept(plan.key, verdicts, run.warn)
        self._deleted += (each for each in verdicts if each.goes)
        return verdicts

    def _data_at_stake(self, failed: Record, target: Record) -> list[Verdict]:
        """Returns what the rollback deletes through its hooks and by scaling down. Nothing makes Helm spare that."""
        change, cluster = self._plan.change, self._run.cluster
        scaled = lost_by_scaling(change, target.applied_manifest, failed, cluster)
        if change.release.policy.helm.disable_hooks:
            return scaled
        hooks = objects_of(each for each in target.hooks if each.hooks & {"pre-rollback", "post-rollback"})
        return [*scaled, *examine_hooks(hooks, change.key, cluster)]

    def _is_older_than_the_run(self, verdict: Verdict) -> bool:
        return seconds_at(dig(verdict.live, "metadata", "creationTimestamp")) <= self._tools.monitor.started

    def _is_gone(self, verdict: Verdict) -> bool:
        now = self._run.cluster.live([(verdict.ref, verdict.live)]).get(verdict.ref) if verdict.live else None
        return not now or is_terminating(now) or now["metadata"]["uid"] != dig(verdict.live, "metadata", "uid")
