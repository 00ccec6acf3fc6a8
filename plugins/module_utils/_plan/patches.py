"""Refuses a patch that matches nothing, and says which patch or file lies behind an object that a problem names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial

from .._base.errors import Failure, Warn
from .._change.changes import Change, Changes, Deferred, Deploy, Keep
from .._helm.client import Helm
from .._kube.cluster import Cluster
from .._model import stamp
from .._model.manifest import objects_of
from .._model.object_patch import Patch
from .._model.release import ReleaseInputs
from .._render.renderer import Renderer


def idle_patches(judged: Changes, changes: Changes, cluster: Cluster, helm: Helm, warn: Warn) -> Iterator[str]:
    """Names each patch of a `judged` change that matches in none of the `changes` that it was written for."""
    seen = set()
    for change in judged.values():
        for patch in _doubtful_patches(change):
            if patch.optional or (patch.digest, _scope(patch, change)) in seen:
                continue
            seen.add((patch.digest, _scope(patch, change)))
            holders = [(other, own) for other in changes.values() for own in _same_patch(patch, change, other)]
            if any(_is_known_to_match(*each) for each in holders):
                continue
            if any(_matches_a_new_render(*each, cluster, helm) for each in holders):
                continue
            text = f"{patch.label} matches no object of {_releases([each for each, _ in holders])}"
            release = change.release
            if release.has_unselected_siblings or (patch.shared and release.is_of_a_partial_stack):
                warn(f"{text}. It may be meant for a release that this run leaves out.")
            else:
                yield f"{text}. Its target is {patch.target}. Correct that, or give the patch optional: true."


def _doubtful_patches(change: Change) -> Sequence[Patch]:
    """A new patch that matches nothing upgrades nothing, and must be judged all the same."""
    if isinstance(change, Deploy):
        return [patch for patch, matches in change.rendered.patches.items() if not matches]
    if isinstance(change, Keep) and change.has_new_patches and change.release.inputs:
        return change.release.inputs.patches
    return ()


def _scope(patch: Patch, change: Change) -> tuple[str, ...]:
    """A patch is written for a whole stack, or for one entry, which may be a split umbrella."""
    return () if patch.shared else (change.key.namespace, change.release.marks.get(stamp.UMBRELLA, change.key.name))


def _same_patch(patch: Patch, change: Change, other: Change) -> list[Patch]:
    patches = other.release.inputs.patches if other.release.inputs else ()
    return [each for each in patches if each.digest == patch.digest and _scope(each, other) == _scope(patch, change)]


def _is_known_to_match(change: Change, patch: Patch) -> bool:
    """A release that cannot be rendered yet is judged when it can."""
    if isinstance(change, Deploy):
        return bool(change.rendered.patches[patch])
    record = change.history.current
    stored = objects_of([*record.manifest, *record.hooks]) if record else []
    return isinstance(change, Deferred) or any(patch.target.selects(each, change.key.namespace) for each in stored)


def _matches_a_new_render(change: Change, patch: Patch, cluster: Cluster, helm: Helm) -> bool:
    """A chart may render an object only on install or only on upgrade, and a record lacks what a patch deleted."""

    def matching(inputs: ReleaseInputs, upgrade: bool) -> set[str]:
        renderer = Renderer(change.release, inputs, cluster, helm, lambda _warning: None)
        try:
            return {each.digest for each in renderer.matching_patches(change.history, upgrade)}
        except Failure:  # many charts refuse an upgrade unless `lookup` finds the installed release
            return set()

    inputs = change.release.inputs
    return inputs is not None and any(
        patch.digest in helm.once(("matching", change, upgrade), partial(matching, inputs, upgrade))
        for upgrade in (False, True)
    )


def _releases(changes: Sequence[Change]) -> str:
    keys = list(dict.fromkeys(str(each.key) for each in changes))
    return f"release {keys[0]}" if len(keys) == 1 else f"the releases {', '.join(keys)}"


def with_places(problems: list[str], change: Change, cluster: Cluster) -> list[str]:
    """Adds to each problem that names an object where that object was written, and which patches changed it."""
    if not (problems and isinstance(change, Deploy)):
        return problems
    sources = [(item, f"is in {place}") for item, place in change.rendering.inputs.places]
    sources += [(item, f"is patched by {x.label}") for x, items in change.rendered.patches.items() for item in items]
    notes = [(str(cluster.ref(item, change.key.namespace)), text) for item, text in sources]

    def placed(problem: str) -> str:
        named = (f"{ref} {text}." for ref, text in notes if re.search(rf"\b{re.escape(ref)}(?!\.?[\w-])", problem))
        # The last of several lines may be one that the user is to copy, such as that for allow_deletes.
        separator = "\n" if "\n" in problem else " "
        return separator.join([problem, *dict.fromkeys(named)])

    return list(map(placed, problems))
