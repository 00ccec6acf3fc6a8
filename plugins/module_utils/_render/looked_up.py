"""Finds the edits that a chart would keep, as it keeps a password by `lookup`. A repair must not undo those."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._base.errors import Failure
from .._change.rendered import Render
from .._helm.client import Helm
from .._kube.cluster import Cluster
from .._kube.drift import Drift
from .._model.fields import Field, as_stored, value_at
from .._model.manifest import Object, Ref
from .._model.record import Record
from .._model.release import ReleaseInputs, ReleaseSpec
from .renderer import Renderer

_KEPT = "the chart looks the new value up, and keeps it"
_UNKNOWN = "the chart does not render now, and might keep the new value"


def with_kept_edits(
    drift: Sequence[Drift], release: ReleaseSpec, inputs: ReleaseInputs, record: Record, cluster: Cluster, helm: Helm
) -> Iterator[Drift]:
    """Gives each such edit an obstacle. An object that also has other edits comes twice."""
    renderer = Renderer(release, inputs, cluster, helm, lambda _warning: None)
    renders = [_objects(each, release, cluster) for each in _renders(renderer, record)]
    for each in drift:
        if renders:
            kept = _kept(each, renders[0].get(each.ref), renders[-1].get(each.ref))
        else:
            kept = each.overwritten if each.ref[:2] == ("", "Secret") else ()
        if kept:
            yield replace(each, fields=kept, obstacle=_KEPT if renders else _UNKNOWN)
        others = tuple(field for field in each.fields if field not in kept)
        if others or not kept:
            yield replace(each, fields=others)


def _renders(renderer: Renderer, record: Record) -> Iterator[Render]:
    """Renders the revision as it was made, and as an upgrade, since many charts look a value up only then."""
    for as_upgrade in (False, True):
        try:
            yield renderer.render_again(record, as_upgrade)
        except Failure:  # a chart may stop when it misses the very thing that a repair would bring back
            continue


def _objects(render: Render, release: ReleaseSpec, cluster: Cluster) -> dict[Ref, Object]:
    return {ref: as_stored(item) for ref, item in cluster.identify(render.objects, release.key.namespace)}


def _kept(drift: Drift, first: Object | None, second: Object | None) -> tuple[Field, ...]:
    def renders_as(field: Field, item: Object | None) -> bool:
        return value_at(item, field) in (value_at(first, field), value_at(second, field))

    taken = [field for field in drift.overwritten if renders_as(field, drift.live)]
    # A value that the chart no longer renders is either random, or made from one that it has looked up.
    outdated = (field for field in drift.overwritten if not renders_as(field, drift.wanted))
    derived = [field for field in outdated if taken or value_at(first, field) == value_at(second, field)]
    return tuple(field for field in drift.overwritten if field in taken or field in derived)
