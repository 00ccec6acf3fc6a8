"""Predicts what Helm makes of a live object, and what it leaves there for us to remove."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from .fields import Field, as_stored, differing, dropped, filled, overlay, value_at
from .manifest import Object, Ref, is_crd, is_custom


class Method(Enum):
    PATCH = auto()  # three-way; a custom resource gets a two-way patch, of only what differs between two manifests
    APPLY = auto()  # server-side; a field that leaves the chart stays if someone has edited it
    REPLACE = auto()  # all that the chart does not state goes


class Prediction(NamedTuple):
    method: Method
    ref: Ref
    wanted: Object
    base: Object  # as the revision that Helm compares with has it; empty if that revision lacks it
    others: Sequence[Object]  # as other revisions have it, which may have reached the cluster
    rolls_back: bool

    @property
    def stored(self) -> list[Object]:
        return [each for each in (self.base, *self.others) if each]

    @property
    def is_two_way(self) -> bool:
        return self.method == Method.PATCH and is_custom(self.ref.group)

    def written_over(self, live: Object) -> Object:
        """Returns the object as it ends up, if the `overlooked` fields and the `leftovers` can all be removed."""
        if self.method == Method.REPLACE:
            return self._whole(live)
        wanted = as_stored(self.wanted)
        for old in map(as_stored, self.stored):
            live = overlay(overlay(live, wanted, list(filled(wanted, old))), {}, list(dropped(old, wanted)))
        return overlay(live, wanted, list(differing(wanted, live)))

    def other_readings(self, live: Object) -> Iterator[Object]:
        """`written_over` only imitates a patch, so Helm's result may be closer to one of these."""
        if self.method != Method.REPLACE:
            yield self._whole(live)
            if is_custom(self.ref.group) and self.stored:  # two-way, which is also where APPLY falls back to
                yield overlay(live, self.wanted, self.changed_fields(live))

    def value(self, live: Object, field: Field) -> Any:
        """Returns what becomes of a scalar. Helm leaves it alone only if no version states it."""
        is_stated = any(value_at(each, field) is not None for each in (self.wanted, *self.stored))
        return value_at(self.wanted if is_stated or self.method == Method.REPLACE else live, field)

    def changed_fields(self, live: Object) -> list[Field]:
        """Returns what the chart changes or drops. An object that no revision holds is compared with the live one."""
        if not self.stored:
            return list(differing(as_stored(self.wanted), live))
        new, old = as_stored(self.wanted), as_stored(self.stored[0])
        return [*differing(new, old), *dropped(old, new)]

    @property
    def drops_fields(self) -> bool:
        return bool(self.leaving_keys) or any(dropped(as_stored(self.base), as_stored(self.wanted)))

    @property
    def leaving_keys(self) -> dict[str, Any]:
        """These keys leave a Secret's template. A rollback keeps a later revision's volume, and so its key."""
        if self.rolls_back or self.ref[:2] != ("", "Secret"):
            return {}
        wanted = _data(self.wanted)
        return {key: value for key, value in _data(self.base).items() if key not in wanted}

    def kept_keys(self, live: Object) -> dict[str, Any]:
        """Returns the keys that a Secret still has beside the wanted ones, once the leftovers are removed."""
        if self.method == Method.REPLACE:
            return {}
        patched_away = (self.base.get("data") or {}) if self.method == Method.PATCH else {}
        gone = {*_data(self.wanted), *patched_away, *self._unedited_keys(live)}
        return {key: value for key, value in _data(live).items() if key not in gone}

    def leftovers(self, live: Object) -> list[Field]:
        """Returns the fields that have left the chart, and that Helm may have left on the `live` object."""
        fields: list[Field] = [("data", key) for key in self._unedited_keys(live)]
        if self.method == Method.APPLY and _is_edited(live):
            fields += self._removable(self.base)
        return fields

    def overlooked(self) -> list[Field]:
        """Returns the fields that only the other revisions state. Helm compares with the base alone, so they stay."""
        base = as_stored(self.base)
        return [field for old in self.others for field in self._removable(old) if value_at(base, field) is None]

    def _unedited_keys(self, live: Object) -> list[str]:
        """A key that leaves stringData stays in data. It may go if it has the chart's value, which a revision holds."""
        return [key for key, value in self.leaving_keys.items() if value_at(live, ("data", key)) == value]

    def _removable(self, old: Object) -> list[Field]:
        """A CRD loses no field by us, and a Secret's data has its own rule."""
        spared = ("status", "data") if old.get("kind") == "Secret" else ("status",)
        fields = () if is_crd(old) else dropped(as_stored(old), as_stored(self.wanted))
        return [field for field in fields if field[0] not in spared]

    def _whole(self, live: Object) -> Object:
        version = live["metadata"]["resourceVersion"]
        return {**self.wanted, "metadata": {**self.wanted["metadata"], "resourceVersion": version}}


def predict(
    method: Method, ref: Ref, wanted: Object, revisions: Sequence[Mapping[Ref, Object]] = (), rolls_back: bool = False
) -> Prediction:
    """`revisions` hold the objects of the revisions that count. Helm compares `wanted` with the first of them."""
    base = revisions[0].get(ref, {}) if revisions else {}
    return Prediction(method, ref, wanted, base, [each[ref] for each in revisions[1:] if ref in each], rolls_back)


def _data(secret: Object) -> Mapping[str, Any]:
    return as_stored(secret).get("data") or {}


def _is_edited(live: Object) -> bool:
    writers = live["metadata"].get("managedFields") or ()
    return any(each.get("operation") == "Update" and each.get("subresource") != "status" for each in writers)
