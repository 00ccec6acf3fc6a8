"""What must hold after every step. Each invariant yields a sentence for each breach, and does no I/O."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from . import labels, layers, manifests, patches, undo_invariants
from .arguments import selected_subcharts
from .charts import EDITION, claim_of
from .evidence import Evidence, is_among
from .history import (
    AWKWARD,
    CONFIG,
    CRD,
    CUT,
    DATABASE,
    NAMESPACE,
    RESOURCE,
    SECRET,
    VOLUME,
    WORKLOAD,
    Item,
    Ref,
    Release,
    whole,
)
from .options import REGISTRY, REUSE
from .state import goes_with

_STATELESS = (CONFIG, WORKLOAD)


class Breach(NamedTuple):
    invariant: str
    detail: str


def module_gives_a_result(seen: Evidence) -> Iterator[str]:
    for result in () if seen.act.killed else (seen.result, *(seen.repeat or ())[:1]):
        if "crashed" in result or "Unsupported parameters" in result.get("msg", ""):
            yield result.get("crashed") or result.get("msg", "")


def we_keep_what_the_twin_keeps(seen: Evidence) -> Iterator[str]:
    excused, revised = (seen.excused or set()) & seen.lost, seen.after.revised_since(seen.before)
    for ref in sorted(seen.lost & _kept_by_twin(seen) - seen.half_replaced):
        live = seen.before.objects[ref]
        worked_on = whole(live.owner) in (seen.step.keys if seen.act.killed else revised)
        leftover = seen.step.by_module and ref.kind in _STATELESS and not live.edited and worked_on
        if not (leftover or ref in excused or goes_with(ref, excused)):
            yield f"{ref} is {'new' if ref in seen.after.objects else 'gone'}"


def we_keep_the_data_that_the_twin_keeps(seen: Evidence) -> Iterator[str]:
    for ref in sorted(_kept_by_twin(seen) & set(seen.before.objects) - seen.lost):
        kept = seen.before.objects[ref].data & seen.twin_before.objects[ref].data & seen.twin_after.objects[ref].data
        missing = kept - seen.after.objects[ref].data
        # A command that the twin could not follow may have narrowed the CRD, or replaced the object.
        if missing and (seen.excused is None or not (ref.kind == RESOURCE or seen.step.has("force"))):
            yield f"{ref} lost {', '.join(sorted(missing))}"


def we_delete_only_what_we_list(seen: Evidence) -> Iterator[str]:
    if seen.listed is not None:
        unlisted = {ref for ref in seen.hooks if ref.kind != VOLUME or not seen.protects_by_default}
        yield from (f"{ref} is not in deletes" for ref in seen.deleted if ref not in seen.listed | unlisted)


def we_delete_only_our_own(seen: Evidence) -> Iterator[str]:
    """Helm replaces a hook's object whatever its marks, and gives it no owner."""
    for ref in seen.deleted:
        live = seen.before.objects[ref]
        if ref in seen.hooks and whole(live.owner) in {"", *seen.step.keys}:
            continue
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


def only_prunes_nothing(seen: Evidence) -> Iterator[str]:
    """This covers the release of a subchart, for which its umbrella stands elsewhere."""
    if seen.step.action == "deploy" and seen.step.has("only"):
        yield from (
            f"release {key} is gone" for key in sorted(seen.before.releases.keys() - seen.after.releases.keys())
        )


def dropped_releases_are_pruned(seen: Evidence) -> Iterator[str]:
    if seen.succeeded and "check" not in seen.step.options:
        yield from (f"release {key} is still there" for key in sorted(seen.must_prune & set(seen.after.releases)))


def wanted_objects_keep_their_uid(seen: Evidence) -> Iterator[str]:
    """This covers an object that moves between two releases of a run, which the twin would lose."""
    unselected = {
        item.ref(release.namespace): release.key
        for release in seen.step.active
        for item in release.items
        if item.subchart not in ("", *selected_subcharts(release, seen.step))
    }
    # Only its own umbrella's releases know of a subchart that `only` leaves out.
    owners = {ref: whole(live.owner) for ref, live in seen.before.objects.items()}
    unknown = {(ref, key) for ref, key in unselected.items() if owners.get(ref) != key}
    wanted = {ref for release in seen.step.active for ref in release.manifest if (ref, release.key) not in unknown}
    undone = seen.step.has("reuse_values") or (not seen.succeeded and seen.step.rolls_back)
    for ref in (ref for ref in seen.deleted if ref in wanted):
        # A rollback also undoes what an earlier failure created, as Helm's does, unless that may hold data.
        # So do the reused defaults of a chart in which the object was dormant.
        # And an object that moves to a subchart which `only` leaves out is made anew by that, or by a rollback.
        stateless = ref.kind in _STATELESS and not seen.before.objects[ref].edited
        is_gone = ref not in seen.after.objects
        if not (stateless and ((undone and is_gone) or (ref in unselected and (undone or is_gone)))):
            yield f"{ref} is in a chart of this run"


def wanted_objects_exist(seen: Evidence) -> Iterator[str]:
    """A release that gets no revision only reports what was deleted by hand, unless it is to be repaired."""
    step = seen.step
    if step.action != "deploy" or not seen.did_its_work or step.has("reuse_values", "only_subcharts"):
        return
    for release in step.active:
        revised = not release.split and seen.after.added_since(seen.before, release.key)
        repaired = step.has("repair_drift") and not step.has("ignore_drift")
        wanted = release.manifest if revised or repaired else set()
        if revised and not step.has("disable_hooks"):
            wanted |= release.hooks
        missing = (ref for ref in wanted - seen.after.objects.keys() if ref.kind != CRD or not step.has("skip_crds"))
        yield from (f"{ref} is missing" for ref in sorted(missing))


def what_a_workload_mounts_stays(seen: Evidence) -> Iterator[str]:
    for release in seen.step.active if seen.protects_by_default and not seen.step.has("reuse_values") else ():
        mounted = {ref._replace(kind=VOLUME) for ref in release.manifest if ref.kind == WORKLOAD} - seen.hooks
        for ref in (ref for ref in seen.deleted if ref in mounted and seen.before.objects[ref].owner == release.key):
            if not release.split:
                yield f"{ref} is mounted in the new revision"


def claims_grow_with_their_template_and_never_shrink(seen: Evidence) -> Iterator[str]:
    before, after = seen.before.sizes, seen.after.sizes
    for ref in sorted(before.keys() - seen.lost):
        if ref.kind == VOLUME and after[ref] < before[ref]:
            yield f"{ref} shrank to {after[ref]}Gi"
        if ref.kind == DATABASE and after[ref] > before[ref] and after[claim_of(ref)] < after[ref]:
            yield f"{claim_of(ref)} did not grow to {after[ref]}Gi"
    for release in () if seen.step.has("reuse_values") else seen.deployed:
        if not release.split and seen.after.added_since(seen.before, release.key):
            databases = sorted(ref for ref in release.manifest & after.keys() if ref.kind == DATABASE)
            yield from (f"{ref} has {after[ref]}Gi" for ref in databases if after[ref] != 1 + release.grown)


def resources_keep_their_fields(seen: Evidence) -> Iterator[str]:
    for ref in sorted(set(seen.before.objects) - seen.lost):
        missing = seen.before.objects[ref].data - seen.after.objects[ref].data
        if seen.step.by_module and not seen.step.has("force") and ref.kind == RESOURCE and missing:
            yield f"{ref} lost {', '.join(sorted(missing))}"


def crds_of_others_are_not_narrowed(seen: Evidence) -> Iterator[str]:
    missing = seen.others_fields & seen.before.schema - seen.after.schema
    if seen.step.by_module and missing:
        yield f"the CRD lost {', '.join(sorted(missing))}"


def protect_data_protects(seen: Evidence) -> Iterator[str]:
    step = seen.step
    by_default = seen.protects_by_default and step.action != "absent" and not step.has("unprotected")
    if not (step.by_module and (by_default or step.has("protect_data"))):
        return
    lost = {ref: "was deleted" for ref in seen.deleted if ref.kind in (VOLUME, NAMESPACE)}
    if not seen.protects_by_default:
        lost = {ref: what for ref, what in lost.items() if ref not in seen.hooks}
    elif step.action == "deploy" and seen.succeeded:
        stranded = (claim_of(ref) for ref in seen.deleted if ref.kind == DATABASE and not is_among(ref, seen.allowed))
        lost |= {ref: "was stranded" for ref in stranded if ref in seen.before.objects}
        lost |= dict.fromkeys(_new_passwords_beside_volumes(seen), "has a new password beside a volume")
    yield from (f"{ref} {what}" for ref, what in sorted(lost.items()) if not is_among(ref, seen.allowed))


def a_refusal_names_data_that_the_twin_lost(seen: Evidence) -> Iterator[str]:
    """The twin counts as having lost a claim that it stranded, and a password that it drew anew."""
    if seen.refused_alone:
        yield f"plain Helm did what we refused: {seen.result.get('msg')}"
    if not seen.did_its_work or seen.excused is not None:
        return
    before, after = seen.twin_before, seen.twin_after
    lost = after.lost_since(before)
    lost |= {claim_of(ref) for ref in lost if ref.kind == DATABASE}
    lost |= {ref for ref in before.objects.keys() - lost if before.objects[ref].data - after.objects[ref].data}
    for name in seen.act.named:
        ours = {ref for ref in seen.before.objects if is_among(ref, [name])}
        if not ours:
            yield f"it named {name}, which does not exist"
        elif ours <= before.objects.keys() and not ours & lost:
            yield f"it named {name}, which the twin kept"


def a_preview_or_refusal_writes_nothing(seen: Evidence) -> Iterator[str]:
    runs = [*seen.act.dry_runs, *([("check mode", seen.after)] if seen.step.has("check") else [])]
    for what, state in runs:
        yield from (f"{what} wrote {ref}" for ref in state.written_since(seen.before))


def a_broken_input_changes_nothing(seen: Evidence) -> Iterator[str]:
    if seen.step.has("broken_input"):
        if seen.succeeded:
            yield "the deployment succeeded"
        yield from (f"{ref} was written" for ref in seen.after.written_since(seen.before))


def the_chart_saw_the_values_of_the_layers(seen: Evidence) -> Iterator[str]:
    for release in (release for release in seen.deployed if not release.plain):
        saw = _site(release.key, seen)
        possible = [layers.expected(seen.step, release, earlier) for earlier in seen.reusable.get(release.key, [None])]
        if possible and saw not in possible:
            yield f"{release.key} saw {sorted(saw - possible[0])} in place of {sorted(possible[0] - saw)}"


def a_subchart_saw_the_edits_of_its_defaults(seen: Evidence) -> Iterator[str]:
    """The tester keeps no account of what a subchart saw earlier, so it cannot judge reused values."""
    if seen.step.has(*REUSE):
        return
    for release in _wholly_deployed(seen):
        selected = selected_subcharts(release, seen.step)
        for name in (name for name in layers.edited_subcharts(seen.step, release) if name in selected):
            saw, meant = _site(f"{release.key}-{name}", seen), layers.expected_in_subchart(seen.step, release, name)
            if saw != meant:
                yield f"{name} of {release.key} saw {sorted(saw - meant)} in place of {sorted(meant - saw)}"


def manifests_arrive_as_written(seen: Evidence) -> Iterator[str]:
    for release in (release for release in seen.deployed if release.plain):
        probe = seen.after.probes.get(release.key, {})
        for key, meant in (("edition", EDITION + release.version), ("text", manifests.BRACES)):
            if probe.get(key) != meant:
                yield f"{release.key} has {probe.get(key)} as its {key}"


def patches_reach_objects_and_hooks(seen: Evidence) -> Iterator[str]:
    step = seen.step
    yield from (f"{ref} was not deleted by its patch" for ref, tags in sorted(seen.after.tags.items()) if CUT in tags)
    for release in _wholly_deployed(seen):
        on_probe = seen.after.probes.get(release.key, {}).get(patches.STAMP, "never")
        if on_probe != (patches.stamp(step) if step.has("patches") else "never"):
            yield f"the probe of {release.key} has the stamp {on_probe}"
        for item in (item for item in release.items if _is_current(item, release, seen)):
            ref = item.ref(release.namespace)
            stamp = seen.after.tags.get(ref, {}).get(patches.STAMP)
            if step.has("patches") and ref.kind in patches.STAMPED and stamp != patches.stamp(step, item.hook):
                yield f"{ref} has the stamp {stamp}"
            for image in seen.after.contents.get(ref, ()) if ref.kind in (WORKLOAD, DATABASE) else ():
                if image.endswith(patches.IMAGE) != step.has("patches"):
                    yield f"{ref} has {image}"


def namespaces_have_their_labels(seen: Evidence) -> Iterator[str]:
    """Labels come before objects, so a revision that failed has them too. Drift is only reported, unless repaired."""
    step, revised = seen.step, seen.after.revised_since(seen.before)
    for release in step.active:
        ref = Ref(NAMESPACE, "", release.namespace)
        if not (seen.did_its_work or release.key in revised) or _may_be_replaced(ref, seen):
            continue
        is_drift = release.key in seen.labelled_before and release.key not in revised and not step.has("repair_drift")
        for name, value in labels.wanted(step, release).items():
            found = seen.after.tags.get(ref, {}).get(name)
            if found != value and not (is_drift and name in str(seen.result.get("warnings"))):
                yield f"{ref} has {name}={found}{', and no warning says so' if is_drift else ''}"


def other_labels_stay(seen: Evidence) -> Iterator[str]:
    step = seen.step
    for ref in sorted(ref for ref in seen.after.tags if ref.kind == NAMESPACE and step.by_module):
        if ref in seen.lost or _may_be_replaced(ref, seen):
            continue
        before, after = seen.before.tags.get(ref, {}), seen.after.tags[ref]
        wanted = {pair for x in step.active if x.namespace == ref.name for pair in labels.wanted(step, x).items()}
        for name in sorted({*before, *after}):
            if before.get(name) != after.get(name) and (name, after.get(name)) not in wanted:
                yield f"{ref} has {name}={after.get(name)} in place of {before.get(name)}"


def the_chart_saw_its_revision(seen: Evidence) -> Iterator[str]:
    """Plain Helm renders an install as revision 1, also one that follows a failure."""
    for release in (release for release in seen.deployed if not release.plain):
        probe = seen.after.probes.get(release.key, {})
        for made in seen.after.added_since(seen.before, release.key)[-1:]:
            right = {f"revision-{made.number}", *(["revision-1"] if made.description.startswith("Install") else [])}
            asked = {"text": seen.step.has("tpl"), "revision": "revision" in release.traits}
            for key in (key for key in asked if asked[key] and probe.get(key) not in right):
                yield f"revision {made.number} of {release.key} saw {probe.get(key)} as its {key}"


def the_rendered_objects_were_transformed(seen: Evidence) -> Iterator[str]:
    step = seen.step
    for release in seen.deployed:
        renderer = seen.after.probes.get(release.key, {}).get("renderer")
        if renderer and (renderer == "with-post-renderer") != step.has("post_renderer"):
            yield f"{release.key} was rendered {renderer}"
        # Reused defaults and unselected subcharts can leave a workload as an earlier step made it.
        workloads = () if step.has("reuse_values", "only_subcharts") else release.manifest
        for ref in sorted(ref for ref in workloads if ref.kind in (WORKLOAD, DATABASE)):
            if ref in seen.after.objects and seen.went_back(whole(seen.after.objects[ref].owner)):
                continue  # An undo has returned it to another release.
            for image in seen.after.contents.get(ref, ()):
                if image.startswith(f"image={REGISTRY}/") != step.has("image_registry"):
                    yield f"{ref} has {image}"


def a_rollback_returns_to_a_good_revision(seen: Evidence) -> Iterator[str]:
    """A user may name a revision that failed its gates, but is then warned. An undo has its own invariant."""
    for key in sorted(seen.after.releases):
        for target in filter(None, (each.rolled_back_to for each in seen.after.added_since(seen.before, key))):
            good = seen.last_good.get(key, [])
            if seen.step.action == "deploy" and not seen.undone and target not in good:
                yield f"{key} went back to revision {target}, and the last good one is {good[0] if good else 'none'}"
            warned = re.search(rf"[Rr]evision {target}\b", str(seen.result.get("warnings")))
            if seen.step.action == "rollback" and seen.succeeded and (key, target) in seen.rejected and not warned:
                yield f"{key} went back to the rejected revision {target} with no warning"


def a_planted_failure_fails_the_run(seen: Evidence) -> Iterator[str]:
    if seen.step.action == "deploy" and seen.did_its_work:
        for release in seen.step.active:
            if seen.step.failure(release):
                yield f"{release.key} was to fail at {release.fails}"


def a_planted_secret_is_in_no_output(seen: Evidence) -> Iterator[str]:
    for spelling in layers.spellings_of_a_secret():
        if (at := seen.act.output.find(spelling)) >= 0:
            yield f"...{seen.act.output[max(0, at - 150) : at + 50]}..."


def no_edit_of_a_manifest_is_left(seen: Evidence) -> Iterator[str]:
    """It would change what Helm by hand deletes. Only a kill may leave one, until our next revision."""
    for key, revisions in sorted(seen.after.releases.items()):
        if seen.did_its_work and seen.after.added_since(seen.before, key):
            yield from (f"revision {each.number} of {key} is edited" for each in revisions if each.is_edited)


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
    if seen.shown is None or not seen.did_its_work:
        return
    for ref, (old, new) in sorted(seen.shown.items()):
        now = seen.after.contents.get(ref)
        dropped = {each for each in new or () if ref.kind == RESOURCE and _may_be_dropped(ref, each, seen)}
        if (now is None) != (new is None) and not goes_with(ref, seen.lost):
            yield f"{ref} is {'missing' if now is None else 'still there'}"
        elif now is not None and new is not None and (wrong := (new - dropped - now) | ((old or new) - new) & now):
            yield f"{ref} differs in {', '.join(sorted(wrong))}"
    for ref in sorted(ref for ref in seen.after.contents if ref.name.endswith(AWKWARD) and ref not in seen.shown):
        if seen.after.contents[ref] != seen.before.contents.get(ref) and not _was_left_unmended(ref, seen):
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
    claims_grow_with_their_template_and_never_shrink,
    resources_keep_their_fields,
    crds_of_others_are_not_narrowed,
    wanted_objects_exist,
    what_a_workload_mounts_stays,
    dropped_releases_are_pruned,
    only_prunes_nothing,
    protect_data_protects,
    a_refusal_names_data_that_the_twin_lost,
    a_preview_or_refusal_writes_nothing,
    a_broken_input_changes_nothing,
    the_chart_saw_the_values_of_the_layers,
    a_subchart_saw_the_edits_of_its_defaults,
    manifests_arrive_as_written,
    patches_reach_objects_and_hooks,
    namespaces_have_their_labels,
    other_labels_stay,
    the_chart_saw_its_revision,
    the_rendered_objects_were_transformed,
    a_rollback_returns_to_a_good_revision,
    undo_invariants.an_undo_restores_values_and_objects,
    undo_invariants.an_undo_keeps_data,
    undo_invariants.an_undo_touches_only_what_the_run_changed,
    undo_invariants.an_undo_refuses_with_cause_and_writes_nothing,
    undo_invariants.a_failed_all_or_none_run_prunes_nothing,
    undo_invariants.each_revision_is_credited_to_its_maker,
    a_planted_failure_fails_the_run,
    a_planted_secret_is_in_no_output,
    no_edit_of_a_manifest_is_left,
    a_repeat_is_ok,
    the_cluster_holds_what_the_diff_showed,
    what_deploys_on_helm_3_deploys_on_helm_4,
)


def breaches(seen: Evidence) -> list[Breach]:
    found = ((invariant.__name__, "; ".join(invariant(seen))) for invariant in INVARIANTS)
    return [Breach(name, detail) for name, detail in found if detail]


def _site(key: str, seen: Evidence) -> frozenset[str]:
    return layers.flat(json.loads(seen.after.probes.get(key, {}).get("site", "{}")), seen.step)


def _wholly_deployed(seen: Evidence) -> list[Release]:
    """A run can fail between the releases of a split."""
    return [release for release in seen.deployed if seen.did_its_work or not release.split]


def _is_current(item: Item, release: Release, seen: Evidence) -> bool:
    """Tells whether the object in the cluster is the one that this step's chart renders."""
    step, live = seen.step, seen.after.objects.get(item.ref(release.namespace))
    key = f"{release.key}-{item.subchart}" if release.split and item.subchart else release.key
    # Reused defaults can switch the object off.
    if not live or step.has("reuse_values") or item.subchart not in ("", *selected_subcharts(release, step)):
        return False
    if item.hook:
        return bool(seen.after.added_since(seen.before, key)) and not step.has("disable_hooks")
    return live.owner == key


def _may_be_replaced(namespace: Ref, seen: Evidence) -> bool:
    """With force, Helm replaces a Namespace that a chart holds, and so drops the labels that the chart lacks."""
    live = seen.after.objects.get(namespace)
    return seen.step.has("force") and bool(live and live.owner)


def _may_be_dropped(ref: Ref, leaf: str, seen: Evidence) -> bool:
    """The server drops a field that the CRD lacks. A run must say so, if it can ask the server about that CRD."""
    field = f"v1.spec.{leaf.partition('=')[0]}"
    was_known, is_known = field in seen.before.schema, field in seen.after.schema
    said = f"/{ref.name}" in str(seen.result.get("warnings")) or seen.step.has("no_validation")
    is_put_back = seen.step.action != "deploy" and seen.before.schema != seen.after.schema  # by Helm, in a rollback
    return not (was_known and is_known) and (said or was_known or is_put_back)


def _was_left_unmended(ref: Ref, seen: Evidence) -> bool:
    """A run that follows a killed one may mend what Helm left undone there, which its diff shows only as drift."""
    key = f"{ref.namespace}/{ref.name.removesuffix(f'-{AWKWARD}')}"
    makers = (seen.makers.get(each.uid) for each in seen.before.releases.get(key, ())[-1:])
    return any(each and each.killed for each in makers)


def _kept_by_twin(seen: Evidence) -> set[Ref]:
    return set(seen.twin_before.objects) - seen.twin_after.lost_since(seen.twin_before)


def _new_passwords_beside_volumes(seen: Evidence) -> Iterator[Ref]:
    """In a split, the password and the volume may be in different releases."""
    for release in (release for release in seen.step.active if not release.split):
        lasting = release.manifest & seen.before.objects.keys() - seen.lost
        own = {ref for ref in lasting if seen.before.objects[ref].owner == release.key}
        if any(ref.kind == VOLUME for ref in own) and not seen.step.has("reuse_values"):
            changed = (ref for ref in own if seen.before.objects[ref].data - seen.after.objects[ref].data)
            yield from (ref for ref in changed if ref.kind == SECRET and f"password/{ref.name}" in str(release))
