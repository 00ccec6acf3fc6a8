"""A plan is an immutable value. Its action and its steps follow from what was wanted and observed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from .._kube.drift import Drift
from .._model.health import Unhealthy
from .._model.manifest import Object, Ref, is_crd, objects_of
from .._model.record import History, Key, Record
from .._model.release import ReleaseSpec
from .._model.stamp import Stamp
from .decide import INSTALL, NONE, REPAIR, ROLLBACK, TEST, UNINSTALL, UPGRADE, Decision, Observed, Wanted, decide

if TYPE_CHECKING:
    from .._explain.finding import Finding
    from .crds import CrdChange, HeldCrd
    from .guard import Verdict
    from .render import RenderedRelease


class Step(Enum):
    """Each step is the file of that name in `_apply/steps`."""

    CREATE_NAMESPACE = auto()
    LOCK = auto()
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
    verdicts: tuple[Verdict, ...] = ()  # on the objects that leave the release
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
        policy = self.release.policy
        wait = (Step.WAIT,) if (policy.wait_for or policy.helm.wait) and self.release.stays else ()
        gates = (*wait, Step.TEST) if policy.test and self.action != NONE else wait
        if self.deploys:
            namespace = (Step.CREATE_NAMESPACE,) if self.action == INSTALL and policy.create_namespace else ()
            prepare = (Step.END_PENDING, Step.MARK, Step.HAND_OVER, Step.CLEAR_FAILED)
            return (
                *namespace,
                Step.LOCK,
                Step.WRITE_CRDS,
                Step.VALIDATE,
                *prepare,
                Step.DEPLOY,
                Step.RECONCILE,
                *gates,
            )
        if self.action == ROLLBACK:
            return (Step.LOCK, Step.END_PENDING, Step.HAND_OVER, Step.RESTORE, Step.RECONCILE, *gates)
        if self.action == UNINSTALL:
            return (Step.LOCK, Step.END_PENDING, Step.HAND_OVER, Step.UNINSTALL)
        first = {REPAIR: (Step.LOCK, Step.REPAIR), TEST: (Step.LOCK,)}.get(self.action, ())
        return (*first, *((Step.LABEL,) if self._lacks_labels else ()), *gates)

    @property
    def on_failure(self) -> tuple[Step, ...]:
        policy = self.release.policy
        if self.deploys and policy.rollback_on_failure:
            return (Step.DIAGNOSE, Step.ROLL_BACK)
        return (Step.DIAGNOSE, Step.CLEAN_UP) if self.deploys and policy.cleanup_on_fail else (Step.DIAGNOSE,)

    def expects(self, history: History) -> bool:
        """Says whether the release still stands where it stood when it was planned."""
        return (history.position, history.marks) == (self.history.position, self.history.marks)

    @property
    def deletes(self) -> tuple[Verdict, ...]:
        return tuple(each for each in self.verdicts if not each.stays)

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
    def _lacks_labels(self) -> bool:
        current = self.history.current
        if not (current and self.labels):
            return False
        return not self.labels.items() <= current.labels.items() or self.history.marks != self.release.marks


Plan = Mapping[Key, ReleasePlan]
