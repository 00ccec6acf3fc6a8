"""Compares a new render with a stored revision that no fingerprint of ours vouches for.

Plain Helm made that revision, or its chart asks about something in the cluster that has changed.
"""

from __future__ import annotations

from collections import Counter

from .._model import stamp
from .._model.manifest import Document, is_crd, objects_of
from .._model.merge import digest
from .._model.record import History, Record
from .crds import CrdUpdate
from .decide import INSTALL, NEW_CAPABILITIES
from .render import Renderer, without_tests


def differences(record: Record, renderer: Renderer, crds: CrdUpdate) -> tuple[str, ...]:
    if not record.stamp and (record.payload.get("config") or {}) != renderer.merged_values:
        return ("the values differ from those of the existing release",)
    upgrade = record.revision > 1 and not (record.stamp and record.labels.get(stamp.ACTION) == INSTALL)
    before = History((record.as_revision(record.revision - 1),) if upgrade else ())
    rendered, stored = renderer.render(before, upgrade), [*record.manifest, *record.hooks]
    if not record.stamp:
        if rendered.moves_images or _digests(rendered.plain) != _digests(stored):
            return ("the rendered objects differ from those of the existing release",)
    elif _render_differs(rendered.documents, stored, exact=record.stamp.capabilities is not None):
        return (NEW_CAPABILITIES,)
    return ("the chart's CRDs differ from those in the cluster",) if crds.run(rendered.crds).changes else ()


def _render_differs(new: list[Document], stored: list[Document], exact: bool) -> bool:
    """A revision of 1.0.0 does not say what the cluster offered. Only a new kind counts then, not a random value."""
    if exact:
        return _digests(new) != _digests([each.holding(x for x in each.objects if not is_crd(x)) for each in stored])
    now, then = (Counter((x["apiVersion"], x["kind"]) for x in objects_of(without_tests(e))) for e in (new, stored))
    return bool(now - then)


def _digests(documents: list[Document]) -> list[str]:
    return sorted(map(digest, objects_of(without_tests(documents))))
