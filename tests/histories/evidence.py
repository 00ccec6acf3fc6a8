"""What was seen of one step. The invariants judge nothing else."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, Optional

from .history import DATABASE, Ref, Release, Step, whole
from .layers import Reused
from .state import Revision, State, goes_with

Sides = tuple[Optional[frozenset[str]], Optional[frozenset[str]]]  # An object's content before and after, if it exists.
ADVICE = re.compile(r"allow_deletes: (\[.*\])")


class Standing(NamedTuple):
    revision: Revision
    state: State | None  # The cluster while that revision was the release's latest, if the tester saw it.


class Credit(NamedTuple):
    """Says who made a revision."""

    type: str
    id: str | None
    record: Mapping[str, str]
    killed: bool = False


@dataclass
class PastRun:
    """A deployment, as the tester saw it. The releases of a split each have their own key here."""

    step: Step
    id: str | None  # A killed run gave none.
    before: State
    made: Mapping[str, Sequence[Revision]]
    # Where each release may return to. There are several if its last good revision is in doubt, and None means nowhere.
    targets: Mapping[str, Sequence[Standing | None]]
    was_killed: bool = False
    returns: set[str] = field(default_factory=set)  # The UIDs of the revisions that steps made to undo it.
    is_undisturbed: bool = True  # Since then, only undos have written to the cluster.
    is_regrouped: bool = False  # Since then, a task with other releases has run, and may have taken some of these.


@dataclass
class Act:
    """What the user got from a step, which can take several runs."""

    result: dict[str, Any] = field(default_factory=dict)  # That of the last run.
    output: str = ""  # All that the runs printed, returned or saved, and their command lines for Helm.
    killed: bool = False
    named: list[str] = field(default_factory=list)  # What refusals said to add to allow_deletes, as Kind/name.
    dry_runs: list[tuple[str, State]] = field(default_factory=list)  # The state after each refusal and saved plan.
    revision: int = 0  # The target of a rollback.
    allowed: list[str] = field(default_factory=list)  # `named`, as the cluster spells it.
    undoes: PastRun | None = None
    run: str = ""  # How an undo names that run,
    by_name: bool = False  # and whether it lists no releases.
    dropped: bool = False  # A release that its stack once listed, and no longer does, is installed.


@dataclass
class Evidence:
    step: Step
    before: State
    after: State
    twin_before: State
    twin_after: State
    act: Act = field(default_factory=Act)
    listed: set[Ref] | None = None  # The result's `deletes`, if there is a result.
    may_prune: set[str] = field(default_factory=set)
    must_prune: set[str] = field(default_factory=set)
    others_fields: frozenset[str] = frozenset()  # Releases outside the step brought these fields of the CRD.
    # The twin could not follow, and in its place these are the objects that plain Helm would delete on our side.
    excused: set[Ref] | None = None
    refused_alone: bool = False  # We refused the step and named no data, and the twin then took it.
    repeat: tuple[dict[str, Any], State] | None = None
    shown: dict[Ref, Sides] | None = None  # The diff, if there is a result.
    on_helm_3: dict[str, Any] | None = None  # The same step's result, after Helm 4 had failed for no planted cause.
    protects_by_default: bool = True
    allowed: Sequence[str] = ()  # The last run's allow_deletes.
    # These three are from before the step. Where the last good revision is in doubt, each candidate is listed.
    last_good: Mapping[str, Sequence[int]] = field(default_factory=dict)
    reusable: Mapping[str, Sequence[Reused | None]] = field(default_factory=dict)
    rejected: frozenset[tuple[str, int]] = frozenset()
    labelled_before: Collection[str] = ()  # An earlier step wanted the same namespace_labels for these releases.
    undone: PastRun | None = None  # The run that an undo takes back, or this one if it failed with rollback_all.
    makers: Mapping[str, Credit | None] = field(default_factory=dict)  # By the UID of the revision's record.
    credits: Mapping[tuple[str, int], Sequence[Credit]] | None = None  # What the collection says, if it was asked.

    @property
    def result(self) -> dict[str, Any]:
        return self.act.result

    @property
    def lost(self) -> set[Ref]:
        return self.after.lost_since(self.before)

    @property
    def half_replaced(self) -> set[Ref]:
        """The kill came after these StatefulSets were deleted for another size. The next run creates them again."""
        owners = {ref: self.before.objects[ref].owner for ref in self.lost if ref.kind == DATABASE and self.act.killed}
        return {ref for ref, key in owners.items() if any(x.replacing for x in self.after.releases.get(key, ()))}

    @property
    def deleted(self) -> list[Ref]:
        """A module deleted these itself. The rest of what is lost went with a Namespace or a CRD."""
        lost = self.lost - self.half_replaced if self.step.by_module else set()
        return sorted(ref for ref in lost if not goes_with(ref, lost))

    @property
    def hooks(self) -> set[Ref]:
        """The objects that the step's hooks may replace."""
        if self.step.has("disable_hooks"):
            return set()
        return {ref for release in self.step.active for ref in release.hooks}

    @property
    def succeeded(self) -> bool:
        return not self.result.get("failed")

    @property
    def did_its_work(self) -> bool:
        return self.step.by_module and self.succeeded and not self.step.has("check")

    @property
    def deployed(self) -> list[Release]:
        """The releases that a deployment of ours brought to the wanted state, also if others of the stack failed."""
        if self.step.action != "deploy":
            return []
        if self.did_its_work:
            return list(self.step.active)
        made = {release: self.after.added_since(self.before, release.key) for release in self.step.active}
        return [x for x in made if made[x] and made[x][-1].status == "deployed" and not self.went_back(x.key)]

    def went_back(self, key: str) -> bool:
        """Tells whether the step ended in a rollback of the release, or of any release of the split umbrella."""
        parts = (each for each in self.after.releases if whole(each) == key)
        return any(last.is_rollback for each in parts for last in self.after.added_since(self.before, each)[-1:])


def is_among(ref: Ref, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(f"{ref.kind}/{ref.name}", pattern) for pattern in patterns)
