"""Compares a new render with a stored revision that no fingerprint of ours vouches for.

Plain Helm made that revision, its chart asks about something in the cluster that has changed, it has a
post-renderer, which may read any file, or a patch has changed that may match none of its objects.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial

from .._base.errors import Failure
from .._change.decide import NEW_CAPABILITIES, NEW_PATCHES, NEW_POST_RENDER, Observed
from .._change.rendered import Render, without_tests
from .._crds.update import CrdUpdate
from .._model.manifest import Document, Object, is_crd, objects_of
from .._model.merge import digest
from .._model.record import Record
from .._model.release import ReleaseSpec
from .._model.stamp import Stamp
from .likeness import same_but_for_chance
from .post_render import Sample, output_digest
from .renderer import Renderer

_NEW_CRDS = "the chart's CRDs differ from those in the cluster"


def differences(
    release: ReleaseSpec, record: Record, observed: Observed, renderer: Renderer, crds: CrdUpdate
) -> tuple[str, ...]:
    if not record.stamp:
        return _from_plain_helm(record, renderer, crds)
    same_capabilities = observed.capabilities in (None, record.stamp.capabilities)
    if release.fingerprint and release.fingerprint.options != record.stamp.fingerprint.options:
        if not _applies_the_same(release, record, record.stamp, renderer):
            return (NEW_PATCHES,)
        if same_capabilities and not observed.post_rendered:
            return ()
    sample = Sample.stored_in(record) if observed.post_rendered else None
    if sample and _post_renderer_differs(sample, record, renderer):
        return (NEW_POST_RENDER,)
    if sample and same_capabilities:
        return ()
    again = partial(renderer.render_again, record)
    render = again()
    if observed.post_rendered and not sample:
        if _differs(render, again, record):
            return (NEW_POST_RENDER if same_capabilities else NEW_CAPABILITIES,)
    elif _differs(render, again, record) if record.stamp.capabilities else _has_new_kinds(render, record):
        return (NEW_CAPABILITIES,)
    return (_NEW_CRDS,) if crds.run(render.crds).changes else ()


def _applies_the_same(release: ReleaseSpec, record: Record, stamp: Stamp, renderer: Renderer) -> bool:
    """Says whether the options are those of the revision, once the patches that match nothing are left out."""
    try:
        applied = renderer.render_again(record).applied_patches
    except Failure:  # the upgrade's own render names the cause, or waits for the release's needs
        return False
    return release.options_digest(applied) == (stamp.applied or stamp.fingerprint.options)


def _from_plain_helm(record: Record, renderer: Renderer, crds: CrdUpdate) -> tuple[str, ...]:
    if (record.payload.get("config") or {}) != renderer.merged_values:
        return ("the values differ from those of the existing release",)
    render = renderer.render_again(record)
    if render.patches:
        return ("the existing release was made without the patches",)
    stored = objects_of(without_tests([*record.manifest, *record.hooks]))
    if render.moves_images or _digests(objects_of(without_tests(render.plain))) != _digests(stored):
        return ("the rendered objects differ from those of the existing release",)
    return (_NEW_CRDS,) if crds.run(render.crds).changes else ()


def _post_renderer_differs(sample: Sample, record: Record, renderer: Renderer) -> bool:
    """It gets the very text that it got then, so neither a random value of the chart nor a `lookup` plays a part."""
    upgrade = record.revision > 1
    first = renderer.post_rendered(sample.documents, upgrade)
    if output_digest(first) == sample.output:
        return False
    second = renderer.post_rendered(sample.documents, upgrade)
    if output_digest(first) == output_digest(second):
        return True
    one, two = (_compared(renderer.transformed(each)) for each in (first, second))  # it adds something random itself
    return not same_but_for_chance(one, two, _compared([*record.manifest, *record.hooks]))


def _differs(render: Render, again: Callable[[], Render], record: Record) -> bool:
    new, stored = _compared(render.documents), _compared([*record.manifest, *record.hooks])
    return _digests(new) != _digests(stored) and not same_but_for_chance(new, _compared(again().documents), stored)


def _has_new_kinds(render: Render, record: Record) -> bool:
    """The revision does not say what the cluster offered, as none of 1.0.0 does. Only a new kind counts then."""
    sides = (_compared(render.documents), _compared([*record.manifest, *record.hooks]))
    now, then = (Counter((item["apiVersion"], item["kind"]) for item in side) for side in sides)
    return bool(now - then)


def _compared(documents: list[Document]) -> list[Object]:
    ordinary = [each for each in without_tests(documents) if not each.in_crds_folder]
    return [item for item in objects_of(ordinary) if not is_crd(item)]


def _digests(objects: list[Object]) -> list[str]:
    return sorted(map(digest, objects))
