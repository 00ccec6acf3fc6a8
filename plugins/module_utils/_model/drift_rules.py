"""Differences that are not drift: those that the cluster makes in its normal work, and those of drift_ignore."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from .fields import Field, spell, value_at
from .manifest import MANAGED_BY, Object, Ref, dig

_SET_BY_OTHERS: tuple[Field, ...] = (
    ("status",),
    ("metadata", "labels", MANAGED_BY),  # Helm overwrites it
    ("metadata", "annotations", "deployment.kubernetes.io/revision"),
    *(("metadata", key) for key in ("namespace", "finalizers", "creationTimestamp", "resourceVersion", "uid")),
)
REPLICAS: Field = ("spec", "replicas")


def is_expected(item: Object, field: Field) -> bool:
    return (
        any(field[: len(prefix)] == prefix for prefix in _SET_BY_OTHERS)
        or is_injected(item, field)
        or (item["kind"] == "Pod" and field[:2] == ("spec", "tolerations"))
    )


def is_injected(item: Object, field: Field) -> bool:
    """Says whether the chart holds a placeholder there, whoever fills it."""
    return (
        field[-1] == "caBundle"
        or (field[0] == "rules" and bool(item.get("aggregationRule")))
        or (item["kind"] == "Secret" and field[-1] in ("tls.crt", "tls.key", "ca.crt") and not value_at(item, field))
    )


def scales(ref: Ref, item: Object, workload: Ref) -> bool:
    """Says whether the object is that workload's autoscaler. KEDA's ScaledObject may leave out the target's kind."""
    target = (dig(item, "spec", "scaleTargetRef", "kind") or "Deployment", dig(item, "spec", "scaleTargetRef", "name"))
    return ref.namespace == workload.namespace and target == (workload.kind, workload.name)


def may_vanish(ref: Ref) -> bool:
    """Finished Jobs are cleaned up. Nothing tells whether a missing one had finished, and a repair would rerun it."""
    return (ref.group, ref.kind) == ("batch", "Job")


class DriftIgnoreRule(NamedTuple):
    """In an entry of drift_ignore, a * stands for any text, and a part that is left out matches everything."""

    kind: str | None = None
    name: str | None = None
    namespace: str | None = None
    fields: Sequence[str] | None = None

    def covers(self, ref: Ref, field: Field = ()) -> bool:
        """Says whether the rule ignores this field, or the whole object if none is given."""
        parts = ((self.kind, ref.kind), (self.name, ref.name), (self.namespace, ref.namespace))
        if not all(re.fullmatch(_pattern(given), actual, re.IGNORECASE) for given, actual in parts if given):
            return False
        spellings = (spell(field), spell(tuple(step for step in field if isinstance(step, str))))
        return not self.fields or any(
            re.match(_pattern(given.removeprefix(".")) + r"($|[.\[])", spelling)
            for given in self.fields
            for spelling in spellings
            if field
        )


def _pattern(text: str) -> str:
    return ".*".join(map(re.escape, text.split("*")))
