"""Finds the fields of a volume claim that the cluster has settled, and that no patch can take back."""

from __future__ import annotations

from .fields import Field, value_at
from .manifest import Object, dig
from .quantity import quantity

SIZE: Field = ("spec", "resources", "requests", "storage")


def has_grown(wanted: Object, live: Object) -> bool:
    if not _is_claim(wanted):
        return False
    asked, held = quantity(value_at(wanted, SIZE)), quantity(value_at(live, SIZE))
    return asked is not None and held is not None and held > asked


def settled_fields(wanted: Object, base: Object, live: Object) -> list[Field]:
    """Returns those that Helm's patch from `base` would try to take back. It clears a key that is left empty."""
    fields = [SIZE] if has_grown(wanted, live) else []
    for key in ("storageClassName", "volumeName"):
        mentioned = _is_claim(wanted) and any(key in (dig(each, "spec") or ()) for each in (wanted, base))
        if mentioned and not dig(wanted, "spec", key) and dig(live, "spec", key):
            fields.append(("spec", key))
    return fields


def _is_claim(item: Object) -> bool:
    return (item.get("apiVersion"), item.get("kind")) == ("v1", "PersistentVolumeClaim")
