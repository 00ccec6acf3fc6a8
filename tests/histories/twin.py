"""Plain Helm follows each step of ours, release by release.

It acts only where we did. If we refuse a run or find nothing to do, it keeps everything, and so must we.
"""

from __future__ import annotations

from collections.abc import Mapping

from .history import WIDGETS, Release
from .invariants import Evidence
from .plain import Done, PlainHelm
from .state import State


def follow(seen: Evidence, helm: PlainHelm, charts: Mapping[str, Release]) -> list[str]:
    """Fills in the twin's part of the evidence, and returns Helm's errors. `charts` has each chart by its version."""
    step, errors = seen.step, []
    revised = seen.after.revised_since(seen.before)
    pruned = [Release(key) for key in sorted(seen.may_prune & revised)]
    for release in (*step.releases, *pruned) if "check" not in step.options else ():
        key = release.key
        behind = seen.after.deployed(key) == release.version != helm.side.state.deployed(key)
        if key not in revised and not behind:
            continue
        if WIDGETS in seen.before.objects or WIDGETS in seen.after.objects:
            helm.restore_crd(release)
        target, done = _imitate(seen, release, helm, charts)
        errors += [done.error] if done.error else []
        in_step = _in_step(release, seen.before, seen.twin_before)
        if key in revised and release.fails not in ("before", "amid") and not (in_step and done.applied):
            had = {ref for version in _held(release, seen.before) for ref in charts[version].manifest}
            seen.excused = (seen.excused or set()) | (had - target.manifest)
    seen.twin_after = helm.side.state
    return errors


def _imitate(seen: Evidence, release: Release, helm: PlainHelm, charts: Mapping[str, Release]) -> tuple[Release, Done]:
    """Returns the chart that the release was to get, and how the twin fared."""
    key, revisions = release.key, helm.side.state.releases.get(release.key, ())
    if seen.step.action in ("rollback", "helm rollback"):
        # The two sides number their revisions differently.
        version = seen.before.releases[key][-1 - seen.step.back].chart_version
        alike = [each.number for each in revisions if each.chart_version == version]
        return charts[version], helm.rollback(key, alike[-1]) if alike else Done("The twin has no such revision.")
    if seen.step.action in ("absent", "helm uninstall") or key not in seen.step.keys:
        return release, helm.uninstall(key)
    # We went ahead, so whatever stands in the twin's way is to be adopted.
    done = helm.upgrade(release, take_ownership=True)
    good = [each.number for each in revisions if each.status in ("deployed", "superseded")]
    failed = helm.side.state.releases.get(key, ())[-1:] != revisions[-1:] and done.error
    if failed and good and "rollback_on_failure" in seen.step.options:
        # This is what --atomic does, but for uninstalling a first install.
        helm.rollback(key, good[-1])
    return release, done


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
