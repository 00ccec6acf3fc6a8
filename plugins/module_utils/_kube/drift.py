"""Finds objects that were deleted or edited by hand."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from .._base.threads import Memo
from .._model.drift_rules import REPLICAS, DriftIgnoreRule, is_expected, is_injected, may_vanish
from .._model.field_managers import atomic_fields, managers_of, written_by_hand
from .._model.fields import Field, as_stored, differing, filled, overlay, spell, value_at
from .._model.manifest import Object, Ref, is_crd, is_terminating
from .._model.settled import SIZE, has_grown
from .api import ApiFailure
from .cluster import Cluster, Kind, unless_forbidden

_ATTEMPTS = 3
_AUTOSCALER = Kind("autoscaling/v1", "HorizontalPodAutoscaler", "horizontalpodautoscalers", True)


@dataclass(frozen=True)
class Drift:
    ref: Ref
    wanted: Object
    live: Object | None = None  # None if it was deleted
    fields: tuple[Field, ...] = ()
    terminating: bool = False  # it was deleted, and a finalizer still holds it
    obstacle: str = ""  # why no repair may touch it

    def __str__(self) -> str:
        if self.live:
            return f"{self.ref} was edited: {', '.join(map(spell, self.fields))}"
        return f"{self.ref} is being deleted" if self.terminating else f"{self.ref} was deleted"

    def report(self) -> dict[str, Any]:
        """The report holds no values, which may be secrets."""
        return {
            "kind": self.ref.kind,
            "namespace": self.ref.namespace,
            "name": self.ref.name,
            "state": "edited" if self.live else "deleted",
            "fields": [spell(field) for field in self.fields],
        }

    @property
    def overwritten(self) -> tuple[Field, ...]:
        """These are the fields where a repair would not merely fill a gap."""
        return tuple(field for field in self.fields if value_at(self.live, field) not in (None, ""))

    @property
    def actual(self) -> Object | None:
        """Returns the chart's object with the edits in it, free of all that the server adds."""
        return self.live and overlay(self.wanted, self.live, list(self.fields))


class Scanner:
    def __init__(self, cluster: Cluster, live: Mapping[Ref, Object | None]) -> None:
        self._cluster, self._live = cluster, live
        self._autoscaled = Memo()
        self.unsure: list[str] = []  # the differences that the server could not settle

    def examine(
        self, ref: Ref, item: Object, ignored: Sequence[DriftIgnoreRule], coming: Object | None = None
    ) -> Drift | None:
        """A field that someone added counts only if the `coming` revision of the object overwrites it."""
        if ref not in self._live or any(rule.covers(ref) for rule in ignored):
            return None
        wanted, live = as_stored(item), self._live[ref]
        if live is None or is_terminating(live):
            return None if may_vanish(ref) else Drift(ref, wanted, terminating=live is not None)
        if is_crd(item):  # other releases may update it
            return None
        by_hand = (f for f in filled(wanted, live) if value_at(wanted, f) is not None and written_by_hand(live, f))
        new = (f for f in differing(as_stored(coming or {}), live) if value_at(wanted, f) is None)
        added = [f for f in new if value_at(live, f) is not None and written_by_hand(live, f)]
        if coming:
            added += _dropped_with_whole(wanted, live, coming)
        suspects = [
            field
            for field in dict.fromkeys((*differing(wanted, live), *by_hand, *added))
            if not is_expected(wanted, field)
            and not any(rule.covers(ref, field) for rule in ignored)
            and not (field == REPLICAS and self.is_autoscaled(ref))
            and not (field == SIZE and has_grown(wanted, live))
        ]
        fields: tuple[Field, ...] = ()
        for attempts_left in reversed(range(_ATTEMPTS if suspects else 0)):
            try:
                fields = self._confirm(wanted, live, suspects)
                break
            except ApiFailure as error:
                if not error.status:
                    raise
                if not attempts_left:
                    self.unsure.append(f"{ref} at {', '.join(map(spell, suspects))}")
        return Drift(ref, wanted, live, fields) if fields else None

    def owned_by_controllers(self, ref: Ref, wanted: Object) -> list[Field]:
        """Returns the fields that the chart states, and that a controller has set to something else."""
        live = self._live.get(ref)
        if not live:
            return []
        fields = [
            field
            for field in differing(wanted, live)
            if is_injected(wanted, field) or (field == REPLICAS and self.is_autoscaled(ref))
        ]
        fields += [
            field
            for field in filled(wanted, live)
            if is_injected(wanted, field)
            or (not is_expected(wanted, field) and managers_of(live, field) and not written_by_hand(live, field))
        ]
        whole = (field[:1] if field[0] == "rules" and is_injected(wanted, field) else field for field in fields)
        return [field for field in dict.fromkeys(whole) if value_at(live, field) is not None]

    def changes(self, wanted: Object, live: Object, field: Field) -> bool:
        """Says whether the field differs by more than the server's defaults. Without an answer, it may."""
        try:
            return bool(self._confirm(wanted, live, [field]))
        except ApiFailure as error:
            if not error.status:
                raise
            return True

    def _confirm(self, wanted: Object, live: Object, suspects: list[Field]) -> tuple[Field, ...]:
        """Only the server knows that 1000m is 1, or that it drops a field. So ask what a repair would change."""
        try:
            repaired = self._cluster.would_replace(overlay(live, wanted, suspects))
        except ApiFailure as error:
            if error.retryable or error.status == HTTPStatus.TOO_MANY_REQUESTS:
                raise
            if len(suspects) > 1:  # one immutable field must not make the other suspects guilty
                return tuple(field for each in suspects for field in self._confirm(wanted, live, [each]))
            fresh = self._cluster.live([(self._cluster.ref(live, ""), live)]) if error.conflict else {}
            newer = [item for item in fresh.values() if item and item != live]
            return self._confirm(wanted, newer[0], suspects) if newer else tuple(suspects)
        return tuple(field for field in suspects if value_at(repaired, field) != value_at(live, field))

    def is_autoscaled(self, ref: Ref) -> bool:
        def targets() -> list[Object]:
            with unless_forbidden():
                return [each["spec"]["scaleTargetRef"] for each in self._cluster.select(_AUTOSCALER, ref.namespace)]
            return []

        scaled = self._autoscaled(ref.namespace, targets)
        return any((target["kind"], target["name"]) == (ref.kind, ref.name) for target in scaled)


def _dropped_with_whole(wanted: Object, live: Object, coming: Object) -> Iterator[Field]:
    """Yields what someone added to a list or map that the coming revision will write whole."""
    for whole in atomic_fields(wanted, live):
        for field in differing(value_at(live, whole), value_at(wanted, whole), whole):
            if value_at(live, field) != value_at(coming, field):
                yield field
