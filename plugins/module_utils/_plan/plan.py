"""A plan is an immutable value. Its action and its steps follow from what was wanted and observed."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from .._kube.drift import Drift
from .._model.health import Unhealthy
from .._model.manifest import Document, Object, Ref, is_crd, objects_of
from .._model.merge import KeyPath
from .._model.record import History, Key, Record
from .._model.release import ReleaseSpec
from .._model.stamp import Stamp
from .decide import INSTALL, NONE, REPAIR, ROLLBACK, TEST, UNINSTALL, UPGRADE, Decision, Observed, Wanted, decide

if TYPE_CHECKING:
    from .._explain.finding import Finding
    from .crds import CrdChange, HeldCrd
    from .guard import Verdict
    from .render import RenderedRelease

_HOOK_EVENTS = {INSTALL: "install", UPGRADE: "upgrade", ROLLBACK: "rollback", UNINSTALL: "delete"}


class Step(Enum):
    """Each step is the file of that name in `_apply/steps`."""

    CREATE_NAMESPACE = auto()
    LOCK = auto()
    UNDO_EDITS = auto()
    WRITE_CRDS = auto()
    VALIDATE = auto()
    END_PENDING = auto()
    MARK = auto()
    CLEAR_FAILED = auto()
    HAND_OVER = auto()
    DEPLOY = auto()
    RESTORE = auto()
    RECONCILE = auto()
    UNINSTALL = auto()
    REPAIR = auto()
    LABEL = auto()
    WAIT = auto()
    TEST = auto()
    APPROVE = auto()
    MARK_FAILED = auto()
    DIAGNOSE = auto()
    ROLL_BACK = auto()
    CLEAN_UP = auto()


class NotValidated(NamedTuple):
    """The server gave no definite answer about this object."""

    ref: Ref
    reason: str
    later: bool = False  # it can be asked again once the CRDs are written and the earlier releases are done


@dataclass(frozen=True, eq=False)
class ReleasePlan:
    release: ReleaseSpec
    history: History
    observed: Observed
    rendered: RenderedRelease | None = None  # for an install or upgrade, unless it must wait for earlier releases
    crd_changes: tuple[CrdChange, ...] = ()
    held_crds: tuple[HeldCrd, ...] = ()
    kept_crds: tuple[str, ...] = ()  # those that the release gives up
    drift: tuple[Drift, ...] = ()
    verdicts: tuple[Verdict, ...] = ()  # on the objects that leave the release, and on other data at stake
    existing: Mapping[Ref, Object] = field(default_factory=dict)  # the objects that join it and are already there
    findings: tuple[Finding, ...] = ()
    not_validated: tuple[NotValidated, ...] = ()
    unhealthy: Unhealthy | None = None  # before the change; None unless the search for drift has read the objects
    client_side: bool = False  # server-side apply would refuse what Helm 3 deploys

    @cached_property
    def decision(self) -> Decision:
        policy = self.release.policy
        wanted = Wanted(
            self.release.fingerprint, policy.helm.keep_history, policy.drift == "repair", self.release.revision
        )
        return decide(wanted, self.observed)

    @property
    def action(self) -> str:
        return self.decision.action

    @property
    def key(self) -> Key:
        return self.release.key

    @property
    def steps(self) -> tuple[Step, ...]:
        """A release that is in sync, labelled and waits for nothing has none."""
        start = (Step.LOCK, Step.UNDO_EDITS)
        if self.deploys:
            creates = self.action == INSTALL and self.release.policy.create_namespace
            namespace = (Step.CREATE_NAMESPACE,) if creates else ()
            prepare = (Step.WRITE_CRDS, Step.VALIDATE, Step.END_PENDING, Step.MARK, Step.HAND_OVER, Step.CLEAR_FAILED)
            return (*namespace, *start, *prepare, Step.DEPLOY, Step.RECONCILE, *self._gates, Step.APPROVE)
        if self.action == ROLLBACK:
            return (*start, Step.END_PENDING, Step.HAND_OVER, Step.RESTORE, Step.RECONCILE, *self._gates, Step.APPROVE)
        if self.action == UNINSTALL:
            return (*start, Step.END_PENDING, Step.HAND_OVER, Step.UNINSTALL)
        # A rollback that finds nothing to do vouches for its own revision, but not for the deployment that it names.
        latest = self.history.latest
        unproven = latest and latest.unproven and self.release.stays and (self.release.inputs or latest.rolled_back_to)
        steps: list[Step] = []
        if self.action != NONE or unproven or any(each.has_edits for each in self.history.records):
            steps += start
        if self.action == REPAIR:
            steps.append(Step.REPAIR)
        if self._lacks_labels:
            steps.append(Step.LABEL)
        if unproven:  # the run that made the revision may have been killed as soon as Helm was done
            return (*steps, Step.RECONCILE, *self._gates, Step.APPROVE)
        return (*steps, *self._gates)

    @property
    def _gates(self) -> tuple[Step, ...]:
        policy = self.release.policy
        wait = (Step.WAIT,) if (policy.wait_for or policy.helm.wait) and self.release.stays else ()
        return (*wait, Step.TEST) if policy.test and self.action != NONE else wait

    @property
    def on_failure(self) -> tuple[Step, ...]:
        policy, report = self.release.policy, (Step.MARK_FAILED, Step.DIAGNOSE)
        if self.deploys and policy.rollback_on_failure:
            return (*report, Step.ROLL_BACK)
        return (*report, Step.CLEAN_UP) if self.deploys and policy.cleanup_on_fail else report

    @property
    def takes_effect(self) -> bool:
        """A dependant's `lookup` may find something else once the release has changed, or has been waited for."""
        return self.action != NONE or Step.WAIT in self._gates

    def expects(self, history: History) -> bool:
        """Says whether the release still stands where it stood when it was planned."""
        return (history.position, history.marks) == (self.history.position, self.history.marks)

    @property
    def deletes(self) -> tuple[Verdict, ...]:
        return tuple({each.ref: each for each in self.verdicts if each.goes}.values())

    @property
    def base(self) -> Record | None:
        """Helm compares with this revision, and deletes the objects that it holds and the new one lacks."""
        if self.action == UPGRADE:
            return self.history.deployed or self.history.current
        return self.history.current

    @property
    def all_hooks(self) -> list[Document]:
        """These are the hooks of the revision that Helm works with, for whichever event."""
        if self.rendered:
            return [each for each in self.rendered.documents if each.hooks]
        record = self.target or self.history.current
        return record.hooks if record and not self.deploys else []

    @property
    def hooks(self) -> list[Document]:
        """These are the hooks that the run has Helm run, the chart's tests among them."""
        events = {"test", "test-success"} if Step.TEST in self._gates else set()
        if self.action in _HOOK_EVENTS and not self.release.policy.helm.disable_hooks:
            events |= {f"pre-{_HOOK_EVENTS[self.action]}", f"post-{_HOOK_EVENTS[self.action]}"}
        return [each for each in self.all_hooks if each.hooks & events] if events else []

    @property
    def deploys(self) -> bool:
        return self.action in (INSTALL, UPGRADE)

    @property
    def deferred(self) -> bool:
        """The release can be rendered only after those that it needs."""
        return self.deploys and self.rendered is None

    @property
    def target(self) -> Record | None:
        """This is the revision that a planned rollback returns to."""
        return self.history.find(self.release.revision) if self.action == ROLLBACK else None

    @property
    def objects(self) -> list[Object]:
        """These are the objects that the release will hold, hooks aside."""
        if self.target:
            return [each for each in objects_of(self.target.manifest) if not is_crd(each)]
        if self.action in (NONE, REPAIR, TEST) and self.history.current:
            return objects_of(self.history.current.manifest)
        return self.rendered.objects if self.rendered else []

    @property
    def labels(self) -> dict[str, str]:
        """These record that the current revision, which needs no successor, is the wanted one."""
        fingerprint = self.release.fingerprint
        return Stamp(self.observed.revision, fingerprint, self.observed.capabilities).labels() if fingerprint else {}

    @property
    def host_labels(self) -> dict[str, str | None]:
        """These say which inventory hosts deploy the release after this run. None removes a label."""
        stored, hosts = self.history.latest.labels if self.history.latest else {}, self.release.hosts
        is_taken = self.deploys and bool(hosts.rivals(stored)) and self.release.policy.helm.take_ownership
        return hosts.labels(stored, alone=is_taken or self.history.current is None)

    @property
    def secret_paths(self) -> Collection[KeyPath]:
        """These are the keys that the release's record must know to be secret."""
        return self.release.inputs.values.declared_secrets.keys() if self.release.inputs else ()

    @property
    def _lacks_labels(self) -> bool:
        current = self.history.current
        if not (current and self.labels):
            return False
        if (
            not current.secret_keys.covers(self.secret_paths)
            or current.edited(self.host_labels).labels != current.labels
        ):
            return True
        return not self.labels.items() <= current.labels.items() or self.history.marks != self.release.marks


Plan = Mapping[Key, ReleasePlan]
