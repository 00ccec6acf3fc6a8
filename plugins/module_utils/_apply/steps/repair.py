"""Restores drifted objects from the stored manifest. Nothing is rendered, and no hook runs."""

from __future__ import annotations

from ..._base.errors import Failure
from ..._kube.api import ApiFailure
from ..._kube.cluster import Cluster
from ..._kube.drift import Drift
from ..._kube.writer import ClusterWriter
from ..._model.fields import differing, filled, overlay
from ..._model.manifest import in_namespace, is_terminating, owned_by
from ..._model.record import Record
from ..operation import Operation
from ..protect import protect_crds_and_namespace


def repair(operation: Operation) -> None:
    record, cluster, writer = operation.history.records[-1], operation.cluster, operation.writer
    protect_crds_and_namespace(record.key, {*record.templated_crds, *record.applied_crds}, cluster, writer)
    for drift in sorted(
        (each for each in operation.plan.drift if not each.obstacle), key=lambda each: each.terminating
    ):
        restore(drift, record, cluster, writer)
        operation.changed = True


def restore(drift: Drift, record: Record, cluster: Cluster, writer: ClusterWriter) -> None:
    wanted = in_namespace(owned_by(drift.wanted, *record.key), drift.ref.namespace)
    try:
        live = cluster.live([(drift.ref, wanted)]).get(drift.ref)
        if live and is_terminating(live):
            raise Failure(f"{drift}, which cannot be undone. Save what it holds, let it go, and run again.")
        if record.server_side:
            # Apply the whole object as Helm 4 does, so that Helm owns the fields again. Exempt ones keep their value.
            others = (*differing(drift.wanted, live), *filled(drift.wanted, live)) if live else ()
            exempt = [field for field in others if field not in drift.fields]
            writer.apply(overlay(wanted, live, exempt) if live else wanted)
        elif live:
            writer.replace(overlay(live, wanted, list(drift.fields)))
        else:
            writer.create(wanted)
    except ApiFailure as error:
        raise Failure(
            f"{drift}, and cannot be repaired: {error}. Mend it by hand, or add it to drift_ignore."
        ) from None
