"""Finds objects that were deleted or edited by hand, and restores them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._cluster.api import ApiFailure
from .._cluster.cluster import Cluster, Kind, unless_forbidden
from .._errors import Failure
from .._helm.manifest import Object, Ref, owned_by
from .._records.record import Record
from .._system.workbench import Memo
from .exemptions import REPLICAS, Waiver, is_expected, may_vanish
from .fields import Field, as_stored, differing, overlay, spell, value_at

_AUTOSCALER = Kind("autoscaling/v1", "HorizontalPodAutoscaler", "horizontalpodautoscalers", True)


@dataclass(frozen=True)
class Drift:
    ref: Ref
    wanted: Object
    live: Object | None = None  # None if it was deleted
    fields: tuple[Field, ...] = ()

    def __str__(self) -> str:
        return (
            f"{self.ref} was edited: {', '.join(map(spell, self.fields))}" if self.live else f"{self.ref} was deleted"
        )

    def report(self) -> dict[str, Any]:
        """Without values, which may be secrets."""
        return {
            "kind": self.ref.kind,
            "namespace": self.ref.namespace,
            "name": self.ref.name,
            "state": "edited" if self.live else "deleted",
            "fields": [spell(field) for field in self.fields],
        }

    @property
    def actual(self) -> Object | None:
        """The chart's object with the edits in it, free of all that the server adds."""
        return self.live and overlay(self.wanted, self.live, list(self.fields))


class Scanner:
    def __init__(self, cluster: Cluster, live: Mapping[Ref, Object | None]) -> None:
        self._cluster, self._live = cluster, live
        self._autoscaled = Memo()

    def examine(self, ref: Ref, item: Object, waivers: Sequence[Waiver]) -> Drift | None:
        if ref not in self._live or any(waiver.covers(ref) for waiver in waivers):
            return None
        wanted, live = as_stored(item), self._live[ref]
        if live is None:
            return None if may_vanish(ref) else Drift(ref, wanted)
        suspects = [
            field
            for field in differing(wanted, live)
            if not is_expected(wanted, field)
            and not any(waiver.covers(ref, field) for waiver in waivers)
            and not (field == REPLICAS and self._is_autoscaled(ref))
        ]
        fields = self._confirm(wanted, live, suspects) if suspects else ()
        return Drift(ref, wanted, live, fields) if fields else None

    def _confirm(self, wanted: Object, live: Object, suspects: list[Field]) -> tuple[Field, ...]:
        """Only the server knows that 1000m is 1, or that it drops a field. So ask what a repair would change."""
        try:
            repaired = self._cluster.replace(overlay(live, wanted, suspects), dry_run=True)
        except ApiFailure as error:
            if not error.status:
                raise
            if len(suspects) > 1:  # one immutable field must not make the other suspects guilty
                return tuple(field for each in suspects for field in self._confirm(wanted, live, [each]))
            fresh = self._cluster.live([(self._cluster.ref(live, ""), live)]) if error.conflict else {}
            newer = [item for item in fresh.values() if item and item != live]
            return self._confirm(wanted, newer[0], suspects) if newer else tuple(suspects)
        return tuple(field for field in suspects if value_at(repaired, field) != value_at(live, field))

    def _is_autoscaled(self, ref: Ref) -> bool:
        def targets() -> list[Object]:
            with unless_forbidden():
                return [each["spec"]["scaleTargetRef"] for each in self._cluster.select(_AUTOSCALER, ref.namespace)]
            return []

        scaled = self._autoscaled(ref.namespace, targets)
        return any((target["kind"], target["name"]) == (ref.kind, ref.name) for target in scaled)


def repair(drift: Drift, record: Record, cluster: Cluster) -> None:
    """From the stored manifest: nothing is rendered, and no hook runs."""
    wanted = owned_by(drift.wanted, *record.key)
    if drift.ref.namespace:
        wanted["metadata"]["namespace"] = drift.ref.namespace
    try:
        live = cluster.live([(drift.ref, wanted)]).get(drift.ref)
        if record.server_side:
            # Apply the whole object as Helm 4 does, so that Helm owns the fields again. Exempt ones keep their value.
            exempt = [field for field in differing(drift.wanted, live or drift.wanted) if field not in drift.fields]
            cluster.apply(overlay(wanted, live, exempt) if live else wanted)
        elif live:
            cluster.replace(overlay(live, wanted, list(drift.fields)))
        else:
            cluster.create(wanted)
    except ApiFailure as error:
        raise Failure(
            f"{drift}, and cannot be repaired: {error}. Mend it by hand, or add it to drift_ignore."
        ) from None
