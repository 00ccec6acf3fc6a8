"""Names a release's state, and chooses the action for it. No other file chooses one, and this one does no I/O."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from .._model.record import PENDING
from .._model.stamp import Fingerprint, Stamp

NONE, INSTALL, UPGRADE, UNINSTALL, REPAIR = "none", "install", "upgrade", "uninstall", "repair"
ROLLBACK, TEST, LABEL = "rollback", "test", "label"
COMPARE = "compare"  # never reported: the planner renders the release, and asks again
NEW_CAPABILITIES = "the cluster's version or APIs changed, and the chart asks about them"
NEW_PATCHES = "the options or the patches changed"
NEW_POST_RENDER = "the post-renderer's output changed"


class Wanted(NamedTuple):
    fingerprint: Fingerprint | None  # None if the release is to be absent
    keep_history: bool = False
    repair_drift: bool = False
    revision: int | None = None  # a stored one to return to, in place of a fingerprint
    prune_reason: str | None = None  # if nobody asked for its absence
    has_patches: bool = False  # they count among the options in its fingerprint


class Observed(NamedTuple):
    """This is what the planner has found out. It learns the costly parts only when the others leave the state open."""

    status: str | None = None  # of the latest revision; None if there is no release
    revision: int = 0
    stamp: Stamp | None = None
    needs_install: bool = True
    has_new_owner: bool = False  # it was to be pruned, but no longer carries the labels that proved it ours
    capabilities: str | None = None  # a digest of what the chart would now learn about the cluster
    outdated: tuple[str, ...] = ()  # what in the cluster calls for a new revision although the inputs are the same
    post_rendered: bool = False  # a post-renderer may read any file, so no fingerprint covers it
    differences: tuple[str, ...] | None = None  # between a new render and the stored one; None until it is rendered
    drift: tuple[str, ...] = ()
    untested: bool = False  # tests are wanted, and have not passed on this revision
    new_labels: tuple[str, ...] = ()  # the names of the namespace_labels that have yet to be set
    is_target: bool = False  # the revision already holds what the wanted one does
    rolled_back_by: str | None = None  # our option or module, if one of them made the revision


class ReleaseState(Enum):
    ABSENT = auto()
    HAS_NEW_OWNER = auto()
    UNWANTED = auto()
    NOT_INSTALLED = auto()
    INSTALL_UNFINISHED = auto()
    UPGRADE_UNFINISHED = auto()
    OUTDATED = auto()
    NOT_COMPARED = auto()
    DRIFTED = auto()
    UNTESTED = auto()
    UNLABELLED = auto()
    PAST_TARGET = auto()
    IN_SYNC = auto()


_ACTIONS = {
    ReleaseState.ABSENT: NONE,
    ReleaseState.HAS_NEW_OWNER: NONE,
    ReleaseState.UNWANTED: UNINSTALL,
    ReleaseState.NOT_INSTALLED: INSTALL,
    ReleaseState.INSTALL_UNFINISHED: INSTALL,
    ReleaseState.UPGRADE_UNFINISHED: UPGRADE,
    ReleaseState.OUTDATED: UPGRADE,
    ReleaseState.NOT_COMPARED: COMPARE,
    ReleaseState.DRIFTED: REPAIR,
    ReleaseState.UNTESTED: TEST,
    ReleaseState.UNLABELLED: LABEL,
    ReleaseState.PAST_TARGET: ROLLBACK,
    ReleaseState.IN_SYNC: NONE,
}


class Decision(NamedTuple):
    state: ReleaseState
    reasons: tuple[str, ...] = ()

    @property
    def action(self) -> str:
        return _ACTIONS[self.state]


def decide(wanted: Wanted, observed: Observed) -> Decision:
    if wanted.revision is not None:
        return _to_return(wanted.revision, observed)
    if wanted.fingerprint is None:
        return _to_be_absent(wanted, observed)
    if observed.status in (None, "uninstalled"):
        return Decision(ReleaseState.NOT_INSTALLED, ("the release is not installed",))
    parts = zip(Fingerprint._fields, wanted.fingerprint, observed.stamp.fingerprint) if observed.stamp else ()
    changed = [part for part, new, old in parts if new != old]
    involves_patches = wanted.has_patches or bool(observed.stamp and observed.stamp.applied)
    changes = tuple(NEW_PATCHES if x == "options" and involves_patches else f"the {x} changed" for x in changed)
    if observed.status != "deployed":
        trouble = f"was left {observed.status}" if observed.status in PENDING else f"is {observed.status}"
        state = ReleaseState.INSTALL_UNFINISHED if observed.needs_install else ReleaseState.UPGRADE_UNFINISHED
        return Decision(state, (f"revision {observed.revision} {trouble}", *changes))
    if observed.stamp and observed.stamp.revision != observed.revision:
        maker = observed.rolled_back_by or "a rollback or from an upgrade by hand"
        changes = (f"revision {observed.revision} came from {maker}", *changes)
    elif changed == ["options"] and involves_patches and not observed.outdated:
        # Only a render tells whether a patch that changed matches anything in this release.
        if observed.differences is None:
            return Decision(ReleaseState.NOT_COMPARED)
        changes = ()
    if reasons := changes or observed.outdated or observed.differences:
        return Decision(ReleaseState.OUTDATED, reasons)
    vouched_for = observed.stamp and observed.capabilities in (None, observed.stamp.capabilities)
    if (observed.post_rendered or not vouched_for) and observed.differences is None:
        return Decision(ReleaseState.NOT_COMPARED)
    return _needing_no_revision(wanted, observed)


def _to_return(revision: int, observed: Observed) -> Decision:
    if observed.is_target and observed.status == "deployed":
        return Decision(ReleaseState.IN_SYNC)
    return Decision(ReleaseState.PAST_TARGET, (f"it is to return to revision {revision}",))


def _needing_no_revision(wanted: Wanted, observed: Observed) -> Decision:
    if observed.drift and wanted.repair_drift:
        return Decision(ReleaseState.DRIFTED, observed.drift)
    if observed.untested:
        return Decision(ReleaseState.UNTESTED, (f"the tests of revision {observed.revision} have not passed",))
    if observed.new_labels:
        return Decision(ReleaseState.UNLABELLED, (f"the namespace is to get {', '.join(observed.new_labels)}",))
    return Decision(ReleaseState.IN_SYNC)


def _to_be_absent(wanted: Wanted, observed: Observed) -> Decision:
    if observed.status is None or (observed.status == "uninstalled" and wanted.keep_history):
        return Decision(ReleaseState.ABSENT)
    if observed.has_new_owner:
        return Decision(ReleaseState.HAS_NEW_OWNER)
    if observed.status == "uninstalled":
        return Decision(ReleaseState.UNWANTED, ("the release's history is to be purged",))
    if wanted.prune_reason:
        return Decision(ReleaseState.UNWANTED, (f"it is pruned, since {wanted.prune_reason}",))
    return Decision(ReleaseState.UNWANTED, ("the release is to be absent",))
