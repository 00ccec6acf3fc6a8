"""What must hold after every step. Each invariant yields a sentence for each breach, and does no I/O."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Optional

from .history import AWKWARD, CONFIG, CRD, NAMESPACE, RESOURCE, VOLUME, Ref, Step, whole
from .state import State, goes_with

Sides = tuple[Optional[frozenset[str]], Optional[frozenset[str]]]  # An object's content before and after, if it exists.


@dataclass
class Evidence:
    """What was seen of one step."""

    step: Step
    before: State
    after: State
    twin_before: State
    twin_after: State
    result: dict[str, Any] = field(default_factory=dict)
    listed: set[Ref] | None = None  # The result's `deletes`, if the collection has them.
    may_prune: set[str] = field(default_factory=set)
    must_prune: set[str] = field(default_factory=set)
    others_fields: frozenset[str] = frozenset()  # Releases outside the step brought these fields of the CRD.
    # The twin could not follow, and in its place these are the objects that plain Helm would delete on our side.
    excused: set[Ref] | None = None
    repeat: tuple[dict[str, Any], State] | None = None
    shown: dict[Ref, Sides] | None = None  # The diff, if the collection has a full one.
    on_helm_3: dict[str, Any] | None = (
        None  # The result of the same step, after Helm 4 had failed for no planted cause.
    )

    @property
    def lost(self) -> set[Ref]:
        return self.after.lost_since(self.before)

    @property
    def deleted(self) -> list[Ref]:
        """A module deleted these itself. The rest of what is lost went with a Namespace or a CRD."""
        lost = self.lost if self.step.by_module else set()
        return sorted(ref for ref in lost if not goes_with(ref, lost))

    @property
    def succeeded(self) -> bool:
        return not self.result.get("failed")


class Breach(NamedTuple):
    invariant: str
    detail: str


def module_gives_a_result(seen: Evidence) -> Iterator[str]:
    for result in (seen.result, *(seen.repeat or ())[:1]):
        if "crashed" in result or "Unsupported parameters" in result.get("msg", ""):
            yield result.get("crashed") or result.get("msg", "")


def we_keep_what_the_twin_keeps(seen: Evidence) -> Iterator[str]:
    excused, revised = (seen.excused or set()) & seen.lost, seen.after.revised_since(seen.before)
    for ref in sorted(seen.lost & _kept_by_twin(seen)):
        live = seen.before.objects[ref]
        leftover = seen.step.by_module and ref.kind == CONFIG and not live.edited and whole(live.owner) in revised
        if not (leftover or ref in excused or goes_with(ref, excused)):
            yield f"{ref} is {'new' if ref in seen.after.objects else 'gone'}"


def we_keep_the_data_that_the_twin_keeps(seen: Evidence) -> Iterator[str]:
    for ref in sorted(_kept_by_twin(seen) & set(seen.before.objects) - seen.lost):
        kept = seen.before.objects[ref].data & seen.twin_before.objects[ref].data & seen.twin_after.objects[ref].data
        missing = kept - seen.after.objects[ref].data
        # Plain Helm can narrow the CRD on our side in a command that the twin could not follow.
        if missing and (seen.excused is None or ref.kind != RESOURCE):
            yield f"{ref} lost {', '.join(sorted(missing))}"


def we_delete_only_what_we_list(seen: Evidence) -> Iterator[str]:
    if seen.listed is not None:
        yield from (f"{ref} is not in deletes" for ref in seen.deleted if ref not in seen.listed)


def we_delete_only_our_own(seen: Evidence) -> Iterator[str]:
    for ref in seen.deleted:
        live = seen.before.objects[ref]
        if whole(live.owner) not in seen.step.keys | seen.may_prune:
            yield f"{ref} belonged to {live.owner or 'no release'}"
        elif live.keep:
            yield f"{ref} was marked to be kept"
        elif ref.kind == CRD or ref == Ref(NAMESPACE, "", live.owner.partition("/")[0]):
            yield f"{ref} is never ours to delete"


def other_releases_are_untouched(seen: Evidence) -> Iterator[str]:
    if seen.step.by_module:
        for key in sorted(seen.after.revised_since(seen.before) - seen.step.keys - seen.may_prune):
            yield f"release {key} was {'changed' if key in seen.after.releases else 'uninstalled'}"


def dropped_releases_are_pruned(seen: Evidence) -> Iterator[str]:
    if seen.succeeded and "check" not in seen.step.options:
        yield from (f"release {key} is still there" for key in sorted(seen.must_prune & set(seen.after.releases)))


def wanted_objects_keep_their_uid(seen: Evidence) -> Iterator[str]:
    """This covers an object that moves between two releases of a run, which the twin would lose."""
    wanted = {ref for release in seen.step.releases for ref in release.manifest}
    rolled_back = not seen.succeeded and "rollback_on_failure" in seen.step.options
    for ref in (ref for ref in seen.deleted if ref in wanted):
        # A rollback also undoes what an earlier failure created, as Helm's does, unless that may hold data.
        stateless = ref.kind == CONFIG and not seen.before.objects[ref].edited
        if not (rolled_back and stateless and ref not in seen.after.objects):
            yield f"{ref} is in a chart of this run"


def resources_keep_their_fields(seen: Evidence) -> Iterator[str]:
    for ref in sorted(set(seen.before.objects) - seen.lost):
        missing = seen.before.objects[ref].data - seen.after.objects[ref].data
        if seen.step.by_module and ref.kind == RESOURCE and missing:
            yield f"{ref} lost {', '.join(sorted(missing))}"


def crds_of_others_are_not_narrowed(seen: Evidence) -> Iterator[str]:
    missing = seen.others_fields & seen.before.schema - seen.after.schema
    if seen.step.by_module and missing:
        yield f"the CRD lost {', '.join(sorted(missing))}"


def protect_data_protects(seen: Evidence) -> Iterator[str]:
    if "protect_data" in seen.step.options and seen.listed is not None:
        yield from (f"{ref} was deleted" for ref in seen.deleted if ref.kind in (VOLUME, NAMESPACE))


def check_mode_writes_nothing(seen: Evidence) -> Iterator[str]:
    if "check" in seen.step.options:
        written = seen.before.resource_versions.items() ^ seen.after.resource_versions.items()
        yield from (f"{ref} was written" for ref in sorted({ref for ref, _ in written}))


def a_repeat_is_ok(seen: Evidence) -> Iterator[str]:
    if seen.repeat:
        result, state = seen.repeat
        if result.get("failed"):
            yield f"it failed: {result.get('msg')}"
        elif result.get("changed"):
            yield f"it says changed: {result.get('reasons') or result.get('summary')}"
        yield from (f"it deleted {ref}" for ref in sorted(state.lost_since(seen.after)))
        yield from (f"it changed release {key}" for key in sorted(state.revised_since(seen.after)))


def the_cluster_holds_what_the_diff_showed(seen: Evidence) -> Iterator[str]:
    """The diff is silent about what someone added by hand, which stays."""
    if seen.shown is None or not seen.succeeded or "check" in seen.step.options:
        return
    for ref, (old, new) in sorted(seen.shown.items()):
        now = seen.after.contents.get(ref)
        # The server drops a field that its CRD lacks, and the run must then have said so.
        said = f"/{ref.name}" in str(seen.result.get("warnings")) and ref.kind == RESOURCE
        dropped = {each for each in new or () if said and each.partition("=")[0] not in seen.before.schema}
        if (now is None) != (new is None) and not goes_with(ref, seen.lost):
            yield f"{ref} is {'missing' if now is None else 'still there'}"
        elif now is not None and new is not None and (wrong := (new - dropped - now) | ((old or new) - new) & now):
            yield f"{ref} differs in {', '.join(sorted(wrong))}"
    for ref in sorted(ref for ref in seen.after.contents if ref.name.endswith(AWKWARD) and ref not in seen.shown):
        if seen.after.contents[ref] != seen.before.contents.get(ref):
            yield f"{ref} changed, but is not in the diff"


def what_deploys_on_helm_3_deploys_on_helm_4(seen: Evidence) -> Iterator[str]:
    if seen.on_helm_3 and not seen.on_helm_3.get("failed"):
        yield f"only Helm 4 failed: {seen.result.get('msg')}"


INVARIANTS: tuple[Callable[[Evidence], Iterator[str]], ...] = (
    module_gives_a_result,
    other_releases_are_untouched,
    we_keep_what_the_twin_keeps,
    we_keep_the_data_that_the_twin_keeps,
    we_delete_only_our_own,
    we_delete_only_what_we_list,
    wanted_objects_keep_their_uid,
    resources_keep_their_fields,
    crds_of_others_are_not_narrowed,
    dropped_releases_are_pruned,
    protect_data_protects,
    check_mode_writes_nothing,
    a_repeat_is_ok,
    the_cluster_holds_what_the_diff_showed,
    what_deploys_on_helm_3_deploys_on_helm_4,
)


def breaches(seen: Evidence) -> list[Breach]:
    found = ((invariant.__name__, "; ".join(invariant(seen))) for invariant in INVARIANTS)
    return [Breach(name, detail) for name, detail in found if detail]


def _kept_by_twin(seen: Evidence) -> set[Ref]:
    return set(seen.twin_before.objects) - seen.twin_after.lost_since(seen.twin_before)
