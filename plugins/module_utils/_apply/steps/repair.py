"""Restores drifted objects from the stored manifest. No hook runs."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.errors import Failure
from ..._change.changes import Repair
from ..._kube.api import ApiFailure
from ..._kube.cluster import Cluster
from ..._kube.drift import Drift
from ..._kube.writer import ClusterWriter
from ..._model.drift_rules import REPLICAS
from ..._model.field_managers import atomic_fields, managers_of
from ..._model.fields import differing, filled, overlay, value_at
from ..._model.manifest import Object, in_namespace, is_terminating, owned_by
from ..._model.record import Record
from ..protect import protect_crds_and_namespace


def repair(change: Repair, cluster: Cluster, writer: ClusterWriter) -> Iterator[Drift]:
    """Yields each drift once it is repaired."""
    record = change.history.records[-1]
    protect_crds_and_namespace(record.key, {*record.templated_crds, *record.applied_crds}, cluster, writer)
    for drift in sorted((each for each in change.drift if not each.obstacle), key=lambda each: each.terminating):
        restore(drift, record, cluster, writer)
        yield drift


def restore(drift: Drift, record: Record, cluster: Cluster, writer: ClusterWriter) -> None:
    wanted = in_namespace(owned_by(drift.wanted, *record.key), drift.ref.namespace)
    try:
        live = cluster.live([(drift.ref, wanted)]).get(drift.ref)
        if live and is_terminating(live):
            raise Failure(f"{drift}, which cannot be undone. Save what it holds, let it go, and run again.")
        if record.server_side:
            writer.apply(_to_apply(drift, wanted, live) if live else wanted)
        elif live:
            writer.replace(overlay(live, wanted, list(drift.fields)))
        else:
            writer.create(wanted)
    except ApiFailure as error:
        raise Failure(
            f"{drift}, and cannot be repaired: {error}. Mend it by hand, or add it to drift_ignore."
        ) from None


def _to_apply(drift: Drift, wanted: Object, live: Object) -> Object:
    """Returns the whole object, as Helm 4 applies it, so that Helm owns the fields again.

    Exempt fields keep their value, and a list that the server takes only whole keeps what others added to it.
    """
    repaired = overlay(live, wanted, list(drift.fields))
    exempt = [x for x in (*differing(drift.wanted, live), *filled(drift.wanted, live)) if x not in drift.fields]
    if value_at(wanted, REPLICAS) is None and not managers_of(live, REPLICAS):
        exempt.append(REPLICAS)  # Helm may own a count that it was given for an autoscaler's sake
    return overlay(overlay(wanted, live, exempt), repaired, list(atomic_fields(drift.wanted, live)))
