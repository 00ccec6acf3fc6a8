"""Says what becomes of one release. There is a type for each kind of change, and each value is built once."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from .._crds.update import CrdChange, HeldCrd
from .._explain.finding import Finding
from .._health.rules import Unhealthy
from .._kube.drift import Drift
from .._model.manifest import Document, Object, is_crd, name_of, objects_of
from .._model.prediction import Method
from .._model.record import History, Key, Record
from .._model.release import ReleaseInputs, ReleaseSpec
from .._model.stamp import NAMESPACE_LABELS, Stamp
from .._secrets.given import secret_paths
from .._secrets.secret_keys import SecretKeys
from .decide import INSTALL, LABEL, NONE, REPAIR, ROLLBACK, TEST, UNINSTALL, UPGRADE, Decision
from .facts import Facts
from .labelling import Labelling
from .rendered import RenderedRelease

_HOOK_EVENTS = {INSTALL: "install", UPGRADE: "upgrade", ROLLBACK: "rollback", UNINSTALL: "delete"}


class Rendering(NamedTuple):
    inputs: ReleaseInputs
    rendered: RenderedRelease
    crd_changes: tuple[CrdChange, ...]
    held_crds: tuple[HeldCrd, ...]


@dataclass(frozen=True, eq=False)
class Change:
    release: ReleaseSpec
    history: History
    decision: Decision
    findings: tuple[Finding, ...]
    drift: tuple[Drift, ...]  # of the release's objects
    labelling: Labelling

    @property
    def key(self) -> Key:
        return self.release.key

    @property
    def action(self) -> str:
        return self.decision.action

    @property
    def deploys(self) -> bool:
        return self.action in (INSTALL, UPGRADE)

    @property
    def all_drift(self) -> tuple[Drift, ...]:
        """This includes the drift of the namespace's labels."""
        return (*self.drift, self.labelling.drift) if self.labelling.drift else self.drift

    @property
    def base(self) -> Record | None:
        """Helm compares with this revision, and deletes the objects that it holds and the new one lacks."""
        return self.history.base if self.action == UPGRADE else self.history.current

    def method(self, can_apply: bool = False) -> Method:
        """Says how Helm writes the objects. `can_apply` says that server-side apply is open to it."""
        options = self.release.policy.helm
        if options.force:
            return Method.REPLACE
        if can_apply and options.applies_server_side(self.action == INSTALL or self.history.records[-1].server_side):
            return Method.APPLY
        return Method.PATCH

    @property
    def objects(self) -> list[Object]:
        """These are the objects that the release will hold, hooks aside."""
        return []

    @property
    def written(self) -> list[Document]:
        """Helm will write these documents to the cluster, hooks aside."""
        return []

    @property
    def all_hooks(self) -> list[Document]:
        """These are the hooks of the revision that Helm works with, for whichever event."""
        return self.history.current.hooks if self.history.current and not self.deploys else []

    @property
    def hooks(self) -> list[Document]:
        """These are the hooks that the run has Helm run, the chart's tests among them."""
        events = {"test", "test-success"} if self.runs_tests else set()
        if self.action in _HOOK_EVENTS and not self.release.policy.helm.disable_hooks:
            events |= {f"pre-{_HOOK_EVENTS[self.action]}", f"post-{_HOOK_EVENTS[self.action]}"}
        return [each for each in self.all_hooks if each.hooks & events] if events else []

    @property
    def install_hooks(self) -> list[Document]:
        """Helm runs these around the install, upgrade or rollback itself."""
        return [each for each in self.hooks if each.hooks & {f"pre-{self.action}", f"post-{self.action}"}]

    @property
    def runs_tests(self) -> bool:
        return self.release.policy.test and self.release.stays and self.action not in (NONE, LABEL)

    @property
    def crd_changes(self) -> tuple[CrdChange, ...]:
        return ()

    @property
    def held_crds(self) -> tuple[HeldCrd, ...]:
        return ()

    @property
    def kept_crds(self) -> list[str]:
        """The release gives these CRDs up, and they stay in the cluster."""
        if self.action not in (UPGRADE, UNINSTALL):
            return []
        return sorted({name for record in self.history.possibly_live for name in record.crds})

    @property
    def host_labels(self) -> dict[str, str | None]:
        """These say which inventory hosts deploy the release after this run. None removes a label."""
        stored, hosts = self.history.latest.labels if self.history.latest else {}, self.release.hosts
        is_taken = self.deploys and bool(hosts.rivals(stored)) and self.release.policy.helm.take_ownership
        return hosts.labels(stored, alone=is_taken or self.history.current is None)

    @property
    def is_idle(self) -> bool:
        """There is nothing to write, and nothing to wait for."""
        return False

    def expects(self, history: History) -> bool:
        """Says whether the release still stands where it stood when it was planned."""
        return (history.position, history.marks) == (self.history.position, self.history.marks)


@dataclass(frozen=True, eq=False)
class Keep(Change):
    """The release gets no new revision. It may still be labelled, waited for or tested."""

    capabilities: str | None  # a digest of what the chart would now learn about the cluster
    unhealthy: Unhealthy | None

    @property
    def objects(self) -> list[Object]:
        return objects_of(self.history.current.manifest) if self.history.current else []

    @property
    def has_new_patches(self) -> bool:
        """The release's patches have changed, but only those that match none of its objects."""
        latest, wanted = self.history.latest, self.release.fingerprint
        return bool(latest and latest.stamp and wanted and latest.stamp.fingerprint.options != wanted.options)

    @property
    def labels(self) -> dict[str, str | None]:
        """These record that the current revision is the wanted one. None removes a label."""
        fingerprint = self.release.fingerprint
        if not fingerprint:
            return {}
        stored = self.history.latest.stamp if self.history.latest else None
        applied = stored.applied if stored else None
        if stored and self.has_new_patches:
            applied = applied or stored.fingerprint.options
        stamp = Stamp(self.history.position[0], fingerprint, self.capabilities, applied)
        return {**stamp.labels(), NAMESPACE_LABELS: self.release.policy.namespace_labels_digest}

    @property
    def lacks_labels(self) -> bool:
        current = self.history.current
        if not (current and self.labels):
            return False
        if current.edited({**self.labels, **self.host_labels}).labels != current.labels:
            return True
        return self.history.marks != self.release.marks or not SecretKeys.read(current.labels).covers(
            secret_paths(self.release)
        )

    @property
    def is_unproven(self) -> bool:
        """The run that made the revision did not see it pass its gates, so this run must.

        A rollback that finds nothing to do vouches for its own revision, but not for the deployment that it names.
        """
        latest, release = self.history.latest, self.release
        return bool(latest and latest.unproven and release.stays and (release.inputs or latest.rolled_back_to))

    @property
    def needs_lock(self) -> bool:
        return self.action != NONE or self.is_unproven or any(each.has_edits for each in self.history.records)

    @property
    def is_idle(self) -> bool:
        return not (self.needs_lock or self.lacks_labels or self.release.waits)


@dataclass(frozen=True, eq=False)
class Repair(Keep):
    """The objects that have drifted are restored from the stored manifest."""


@dataclass(frozen=True, eq=False)
class Deploy(Change):
    rendering: Rendering

    @property
    def rendered(self) -> RenderedRelease:
        return self.rendering.rendered

    @property
    def objects(self) -> list[Object]:
        return self.rendered.objects

    @property
    def written(self) -> list[Document]:
        return [each for each in self.rendered.manifest if not each.hooks]

    @property
    def all_hooks(self) -> list[Document]:
        return [each for each in self.rendered.documents if each.hooks]

    @property
    def crd_changes(self) -> tuple[CrdChange, ...]:
        return self.rendering.crd_changes

    @property
    def held_crds(self) -> tuple[HeldCrd, ...]:
        return self.rendering.held_crds

    @property
    def kept_crds(self) -> list[str]:
        shipped = set(map(name_of, self.rendered.crds))
        return [name for name in super().kept_crds if name not in shipped]


@dataclass(frozen=True, eq=False)
class Deferred(Change):
    """The release is to be deployed, but does not render yet. It is planned again after the releases that it needs."""

    @property
    def kept_crds(self) -> list[str]:
        return []


@dataclass(frozen=True, eq=False)
class RollBack(Change):
    target: Record

    def method(self, can_apply: bool = False) -> Method:
        if self.release.policy.helm.force:
            return Method.REPLACE
        return Method.APPLY if can_apply and self.server_side else Method.PATCH

    @property
    def server_side(self) -> bool:
        """Helm 4 writes the objects as it did for the target, but we do not let it switch back from patches.

        It would take over every field that a patch wrote, and so drop the keys that a Secret is to keep.
        """
        return all(each.server_side for each in (self.target, *self.history.possibly_live))

    @property
    def objects(self) -> list[Object]:
        return [each for each in objects_of(self.target.manifest) if not is_crd(each)]

    @property
    def written(self) -> list[Document]:
        return self.target.applied_manifest

    @property
    def all_hooks(self) -> list[Document]:
        return self.target.hooks


@dataclass(frozen=True, eq=False)
class Uninstall(Change):
    """The release is removed, or only its history is."""


Changes = Mapping[Key, Change]


def change_for(facts: Facts, rendering: Rendering | None = None) -> Change:
    decision, target = facts.decision, facts.history.find(facts.release.revision)
    common = (facts.release, facts.history, decision, facts.findings, facts.drift, facts.labelling)
    if decision.action in (NONE, TEST, LABEL):
        return Keep(*common, facts.observed.capabilities, facts.unhealthy)
    if decision.action == REPAIR:
        return Repair(*common, facts.observed.capabilities, facts.unhealthy)
    if decision.action == UNINSTALL:
        return Uninstall(*common)
    if target:
        return RollBack(*common, target)
    return Deploy(*common, rendering) if rendering else Deferred(*common)
