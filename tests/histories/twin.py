"""Plain Helm follows each step of ours, release by release.

It acts only where we did. If we find nothing to do, it keeps everything, and so must we. If we refuse a run and name
no data, it tries that run, and must fail too.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from .arguments import selected_subcharts
from .charts import EDITIONS, needs_client_side
from .evidence import Evidence
from .history import CRD, GATES, KINDS, RESOURCE, UNDO, WIDGETS, Ref, Release, whole
from .options import REUSE
from .plain import Done, PlainHelm, flags_of
from .state import State


def follow(seen: Evidence, helm: PlainHelm, charts: Mapping[str, Release]) -> list[str]:
    """Fills in the twin's part of the evidence, and returns Helm's errors. `charts` has each chart by its version."""
    step, errors = seen.step, []
    if _is_unexplained_refusal(seen):
        errors = _try_what_we_refused(seen, helm)
        seen.refused_alone, seen.twin_after = not errors, helm.side.state
        return errors
    revised = seen.after.revised_since(seen.before)
    pruned = [Release(key) for key in sorted(seen.may_prune & revised)]
    for release in () if step.has("check") else (*step.active, *pruned):
        key = release.key
        behind = seen.after.deployed(key) == release.version != helm.side.state.deployed(key)
        if key not in revised and not behind:
            continue
        if WIDGETS in seen.before.objects or WIDGETS in seen.after.objects:
            helm.restore_crd(release)
        target, done = _imitate(seen, release, helm, charts)
        helm.side.drop_pending(key)
        errors += [done.error] if done.error else []
        if key in revised and not (_in_step(release, seen.before, seen.twin_before) and done.applied):
            _excuse(seen, release, target, charts)
    seen.twin_after = helm.side.state
    return errors


def _excuse(seen: Evidence, release: Release, target: Release, charts: Mapping[str, Release]) -> None:
    """After a failure before or amid the objects, Helm has run hooks but deleted nothing else."""
    if seen.step.failure(release) not in ("before", "amid"):
        had = {ref for version in _held(release, seen.before) for ref in charts[version].templated}
        seen.excused = (seen.excused or set()) | (had - target.manifest)
    if release.hooks & seen.hooks:
        seen.excused = (seen.excused or set()) | release.hooks


def _is_unexplained_refusal(seen: Evidence) -> bool:
    step = seen.step
    refused = not seen.succeeded and not seen.act.killed and not seen.after.written_since(seen.before)
    if not refused or step.action != "deploy" or step.has("check") or _asked_for_refusal(seen):
        return False
    # The twin's answer counts only if it starts where we did.
    same_objects = _owners(seen.before) == _owners(seen.twin_before)
    return same_objects and all(_in_step(release, seen.before, seen.twin_before) for release in step.active)


def _owners(state: State) -> dict[Ref, str]:
    """The twin marks a CRD by hand, so its owner tells nothing."""
    return {ref: "" if ref == WIDGETS else whole(live.owner) for ref, live in state.objects.items()}


def _asked_for_refusal(seen: Evidence) -> bool:
    """The user's input is at fault, or asks for a check of which plain Helm knows nothing."""
    step = seen.step
    if step.has("broken_input") or (step.has("protect_data") and not seen.protects_by_default):
        return True
    needed = step.idle in [release.key for release in step.releases[:-1]]
    if step.has("only") and step.has("needs") and needed and not seen.before.deployed(step.idle):
        return True
    if step.has(*REUSE) and any(
        None in seen.reusable.get(key, ()) or seen.last_good.get(key) == [] for key in step.keys
    ):
        return True  # Plain Helm reuses the values of a failed revision if there is no other.
    if step.has(*REUSE) and any(_stands_on_a_rejected_revision(key, seen) for key in step.keys):
        return True  # Plain Helm reuses that revision's values, and we those of the last good one.
    if step.has("keep_conflicts") and "Set force_conflicts: true" in seen.result.get("msg", ""):
        return True  # The twin always forces conflicts.
    if step.has("force") and step.has("namespace_labels") and any("namespace/own" in x.objects for x in step.active):
        return True  # Helm would replace the Namespace, and the twin has no labels to lose.
    is_strict = step.has("server_side") or (step.has("force") and "strict decoding" in seen.result.get("msg", ""))
    if is_strict and any(map(needs_client_side, step.active)):
        return True  # The twin's charts lack the awkward objects.
    if any(_takes_from_an_unselected_subchart(release, seen) for release in step.active):
        return True  # The twin always deploys the whole umbrella.
    if any(_takes_a_database_of_another_size(release, seen) for release in step.active):
        return True  # The twin's volumes never grow.
    claims = Counter(ref for release in step.active for ref in release.manifest - {WIDGETS})
    return max(claims.values(), default=0) > 1 or _is_about_the_crd(seen)


def _stands_on_a_rejected_revision(key: str, seen: Evidence) -> bool:
    return any(x.status == "deployed" and (key, x.number) in seen.rejected for x in seen.before.releases.get(key, ()))


def _takes_a_database_of_another_size(release: Release, seen: Evidence) -> bool:
    """Only an installed release resizes a StatefulSet, and only its own."""
    for item in (item for item in release.items if item.kind == "database"):
        ref = item.ref(release.namespace)
        key = f"{release.key}-{item.subchart}" if release.split and item.subchart else release.key
        resized = seen.before.sizes.get(ref) not in (None, 1 + release.grown)
        if resized and not (seen.before.objects[ref].owner == key and key in seen.before.releases):
            return True
    return False


def _takes_from_an_unselected_subchart(release: Release, seen: Evidence) -> bool:
    if not (release.split and seen.step.has("only_subcharts")):
        return False
    selected = {release.key, *(f"{release.key}-{name}" for name in selected_subcharts(release, seen.step))}
    owners = {seen.before.objects[ref].owner for ref in release.manifest & seen.before.objects.keys()}
    return any(whole(owner) == release.key for owner in owners - selected)


def _is_about_the_crd(seen: Evidence) -> bool:
    """The twin creates a missing CRD by hand, and never updates one in crds/."""
    items = [item for release in seen.step.active for item in release.items]
    if seen.step.has("skip_crds"):
        return WIDGETS not in seen.before.objects and any(KINDS[item.kind] in (CRD, RESOURCE) for item in items)
    # The twin takes a stack's releases in turn, but without `needs` the stack gives them no order.
    kinds = [{KINDS[item.kind] for item in release.items} for release in seen.step.active]
    borrows = any(RESOURCE in each and CRD not in each for each in kinds) and any(CRD in each for each in kinds)
    if borrows and WIDGETS not in seen.before.objects and not seen.step.has("needs"):
        return True
    drops_a_version = any(KINDS[item.kind] == CRD and "v2" not in EDITIONS[item.name][0] for item in items)
    return drops_a_version and "v2" in seen.before.stored_versions and not seen.step.has("create_crds")


def _try_what_we_refused(seen: Evidence, helm: PlainHelm) -> list[str]:
    """Dry runs go first, so that the twin stays in step where it can."""
    step = seen.step
    for release in () if step.has("take_ownership") else step.active:
        if error := helm.dry_run(release).error:
            return [error]
    for release in step.active:
        if error := helm.upgrade(release, step.has("take_ownership"), flags_of(step)).error:
            helm.side.drop_pending(release.key)
            return [error]
    return []


def _imitate(seen: Evidence, release: Release, helm: PlainHelm, charts: Mapping[str, Release]) -> tuple[Release, Done]:
    """Returns the chart that the release was to get, and how the twin fared."""
    step, key = seen.step, release.key
    if step.action in ("rollback", "helm rollback"):
        version = seen.before.releases[key][-1 - step.back].chart_version
        return charts[version], _roll_back(helm, key, version, flags_of(step))
    if step.action == UNDO:
        return _follow_back(seen, release, helm, charts, flags_of(step))
    if step.action in ("absent", "helm uninstall") or key not in step.keys:
        return release, helm.uninstall(key)
    revisions = helm.side.state.releases.get(key, ())
    # We went ahead, so whatever stands in the twin's way is to be adopted.
    fresh = [flag for flag in flags_of(step) if flag != "--reuse-values"]
    done = helm.upgrade(release, True, fresh if seen.last_good.get(key) == [] else flags_of(step))
    revised = helm.side.state.releases.get(key, ())[-1:] != revisions[-1:]
    if step.has("rollback_all") and seen.went_back(key):
        _follow_back(seen, release, helm, charts, fresh)
    elif revised and step.rolls_back and (done.error or release.fails in GATES):
        # This is what --atomic does, but for uninstalling a first install. Only we know which gates were passed.
        ours = [each.chart_version for each in seen.after.added_since(seen.before, key) if each.is_rollback]
        good = [each.chart_version for each in revisions if each.status in ("deployed", "superseded")]
        for version in (ours or good)[-1:]:
            _roll_back(helm, key, version, fresh)
    return release, done


def _follow_back(
    seen: Evidence, release: Release, helm: PlainHelm, charts: Mapping[str, Release], flags: list[str]
) -> tuple[Release, Done]:
    """The twin goes to the chart that an undo gave our release. The undo's own invariant judges that choice."""
    version = seen.after.releases[release.key][-1].chart_version
    return charts[version], _roll_back(helm, release.key, version, flags)


def _roll_back(helm: PlainHelm, key: str, version: str, flags: list[str]) -> Done:
    """The two sides number their revisions differently."""
    alike = [each.number for each in helm.side.state.releases.get(key, ()) if each.chart_version == version]
    return helm.rollback(key, alike[-1], flags) if alike else Done("The twin has no such revision.")


def _in_step(release: Release, ours: State, twin: State) -> bool:
    """After a failure, the releases of a split stand on different charts, which one release cannot mirror."""
    if release.split and release.key in ours.releases and not ours.deployed(release.key):
        return False
    return ours.basis(release.key) == twin.basis(release.key)


def _held(release: Release, ours: State) -> tuple[str, ...]:
    """A subchart's release can lag behind its parent by any number of revisions."""
    if release.split:
        return tuple(each.chart_version for each in ours.releases.get(release.key, ()))
    return ours.basis(release.key)
