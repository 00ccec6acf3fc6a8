"""Removes fields that have left the chart, but that Helm leaves on the live object."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress

from .._kube.api import ApiFailure
from .._kube.cluster import Cluster
from .._kube.drift import Scanner
from .._kube.writer import ClusterWriter
from .._model.drift_rules import REPLICAS
from .._model.fields import Field, as_stored, dropped, overlay, value_at
from .._model.manifest import Object, Ref, is_crd


def dropped_fields(old: Object, new: Object, deployed: Object | None = None) -> list[Field]:
    """Returns the fields of `old` that neither `new` nor `deployed` sets. A Secret's data and a CRD lose none."""
    fields = () if is_crd(old) else dropped(as_stored(old), as_stored(new))
    fields = (field for field in fields if old.get("kind") != "Secret" or field[0] != "data")
    return [field for field in fields if value_at(as_stored(deployed or {}), field) is None and field[0] != "status"]


def remove_fields(
    stale: Mapping[Ref, list[Field]],
    wanted: Mapping[Ref, Object],
    cluster: Cluster,
    writer: ClusterWriter,
    only_if_edited: bool = False,
) -> bool:
    """Says whether any object had such a field."""
    removed = False
    for ref, live in cluster.live((ref, wanted[ref]) for ref in stale if stale[ref]).items():
        if live is None or (only_if_edited and not _edited_by_others(live)):
            continue
        # Without a count, a workload would fall to one replica until its autoscaler acts.
        fields = [field for field in stale[ref] if not (field == REPLICAS and Scanner(cluster, {}).is_autoscaled(ref))]
        cleared = overlay(live, {}, fields)
        if cleared != live:
            with suppress(ApiFailure):  # the field may be required or immutable; Helm has the last word
                writer.replace(cleared)
                removed = True
    return removed


def _edited_by_others(live: Object) -> bool:
    writers = live["metadata"].get("managedFields") or ()
    return any(each.get("operation") == "Update" and each.get("subresource") != "status" for each in writers)


def clear_overlooked(
    overlooked: Iterable[Mapping[Ref, Object]],
    base: Mapping[Ref, Object],
    wanted: Mapping[Ref, Object],
    cluster: Cluster,
    writer: ClusterWriter,
) -> None:
    """Removes the fields that only the `overlooked` revisions set. Helm compares `wanted` with `base` alone."""
    for objects in overlooked:
        stale = {ref: dropped_fields(x, wanted[ref], base.get(ref)) for ref, x in objects.items() if ref in wanted}
        remove_fields(stale, wanted, cluster, writer)
