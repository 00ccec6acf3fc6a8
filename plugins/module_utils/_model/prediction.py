"""Predicts what Helm makes of a live object, and what it leaves there for us to remove."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from .fields import Field, as_stored, differing, dropped, filled, value_at
from .manifest import Object, Ref, is_crd, is_custom
from .patches import three_way, two_way, unmergeable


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
        """Returns what Helm's own request makes of the object. Helm compares an object that it adopts with itself."""
        if self.method == Method.REPLACE:
            return self._whole(live)
        if self.is_two_way:
            return dict(two_way(live, self.base or self.wanted, self.wanted))
        return dict(three_way(live, self.base, self.wanted, strategic=not is_custom(self.ref.group)))

    def restored(self, live: Object) -> Object:
        """Returns the object once we have also written what a two-way patch left out."""
        return three_way(live, self.base, self.wanted, strategic=False) if self.is_two_way else self.written_over(live)

    def unmergeable(self, live: Object) -> list[Field]:
        is_strategic = self.method == Method.PATCH and not self.is_two_way
        return list(unmergeable(live, self.base, self.wanted)) if is_strategic else []

    def sends_nothing(self, live: Object | None) -> bool:
        """Helm skips a patch that is empty. Every other method writes each object."""
        if not live or self.method != Method.PATCH or self.others or self.unmergeable(live):
            return False
        return self.restored(live) == live == self.written_over(live)

    def changes(self, live: Object | None) -> bool:
        """Says whether the object may be another one afterwards."""
        wanted = as_stored(self.wanted)
        drops = (any(dropped(as_stored(each), wanted)) for each in self.stored)
        return not live or any(differing(wanted, live)) or any(filled(wanted, live)) or any(drops)

    def value(self, live: Object, field: Field) -> Any:
        """Returns what becomes of a scalar. Helm leaves it alone only if no version states it."""
        is_stated = any(value_at(each, field) is not None for each in (self.wanted, *self.stored))
        return value_at(self.wanted if is_stated or self.method == Method.REPLACE else live, field)

    def changed_fields(self, live: Object) -> list[Field]:
        """Returns what the chart changes or drops. An object that the base lacks is compared with the live one."""
        new, old = as_stored(self.wanted), as_stored(self.base)
        return [*differing(new, old or live), *filled(new, old or live), *dropped(old, new)]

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

    def kept_keys(self, live: Object, reconciled: Prediction | None = None) -> dict[str, Any]:
        """Returns the keys that a Secret still has beside the wanted ones, once the leftovers are removed.

        `reconciled` tells the leftovers, if those come from another revision than Helm compares with.
        """
        if self.method == Method.REPLACE:
            return {}
        stated = self.base.get("data") or {}
        by_helm = stated if self.method == Method.PATCH else stated.keys() & self._unedited_keys(live)
        gone = {*_data(self.wanted), *by_helm, *(reconciled or self)._unedited_keys(live)}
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

    def renumbered(self) -> list[Field]:
        """Returns the named ports that only the other revisions give another number.

        Helm merges ports by number, so it would add the wanted one beside its namesake, which the server refuses.
        """
        fields = (x for old in self.others for x in differing(old, self.wanted) if x[-3:-2] == ("ports",))
        numbers = (x for x in fields if x[-1] in ("port", "containerPort"))
        return [
            x[:-1] for x in dict.fromkeys(numbers) if any(value_at(y, x) != value_at(self.base, x) for y in self.others)
        ]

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
