"""A plan is an immutable value. Its action and its steps follow from what was wanted and observed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .._base.errors import Failure, as_failure
from .._kube.drift import Drift
from .._model.manifest import Object, Ref, name_of, objects_of
from .._model.record import History, Key
from .._model.release import ReleaseSpec
from .._model.secrecy import Redactor, secrets_in
from .._model.stamp import Stamp
from .decide import INSTALL, NONE, REPAIR, UNINSTALL, UPGRADE, Decision, Observed, Wanted, decide

if TYPE_CHECKING:
    from .crds import CrdChange, HeldCrd
    from .guard import Verdict
    from .render import RenderedRelease


class Step(Enum):
    """Each step is the file of that name in `_apply/steps`."""

    CREATE_NAMESPACE = auto()
    LOCK = auto()
    WRITE_CRDS = auto()
    END_PENDING = auto()
    MARK = auto()
    CLEAR_FAILED = auto()
    HAND_OVER = auto()
    DEPLOY = auto()
    RECONCILE = auto()
    UNINSTALL = auto()
    REPAIR = auto()
    LABEL = auto()
    WAIT = auto()
    DIAGNOSE = auto()
    ROLL_BACK = auto()
    CLEAN_UP = auto()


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

    @cached_property
    def decision(self) -> Decision:
        policy = self.release.policy
        wanted = Wanted(self.release.fingerprint, policy.helm.keep_history, policy.drift == "repair")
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
        wait = (Step.WAIT,) if policy.wait_for and self.release.inputs else ()
        if self.deploys:
            namespace = (Step.CREATE_NAMESPACE,) if self.action == INSTALL and policy.create_namespace else ()
            prepare = (Step.WRITE_CRDS, Step.END_PENDING, Step.MARK, Step.HAND_OVER, Step.CLEAR_FAILED)
            return (*namespace, Step.LOCK, *prepare, Step.DEPLOY, Step.RECONCILE, *wait)
        if self.action == UNINSTALL:
            return (Step.LOCK, Step.END_PENDING, Step.HAND_OVER, Step.UNINSTALL)
        repair = (Step.LOCK, Step.REPAIR) if self.action == REPAIR else ()
        return (*repair, *((Step.LABEL,) if self._lacks_labels else ()), *wait)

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
    def objects(self) -> list[Object]:
        """These are the objects that the release will hold, hooks aside."""
        if self.action in (NONE, REPAIR) and self.history.current:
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

    def describe(self, error: Exception) -> str:
        """Returns the error's message without the release's secrets."""
        try:
            redactor = self.redactor()
        except Failure:  # the record that cannot be read may be the very error
            redactor = self.release.inputs.values.redactor if self.release.inputs else Redactor(())
        return redactor.scrub(str(as_failure(error)))

    def redactor(self, with_data: bool = True) -> Redactor:
        """The redactor knows the secrets of the new and the stored values and, `with_data`, those in the objects."""
        records, inputs = self.history.possibly_live, self.release.inputs
        stored = [each for record in records for each in (*record.manifest, *record.hooks)]
        objects = objects_of([*stored, *(self.rendered.documents if self.rendered else ())])
        found = {*secrets_in([record.payload.get("config") for record in records])}
        found.update(inputs.values.redactor.secrets if inputs else ())
        if with_data:
            data: list[Any] = [
                x.get(key) for x in objects if x.get("kind") == "Secret" for key in ("data", "stringData")
            ]
            found.update(secrets_in(data, secret=True), secrets_in(objects))
        # A Secret often holds a name, such as "postgres". Masking that would hide which object is meant.
        names = " ".join([*self.key, *map(name_of, objects)])
        return Redactor(secret for secret in found if secret not in names)


Plan = Mapping[Key, ReleasePlan]
