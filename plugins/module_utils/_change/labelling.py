"""Says which of a release's namespace_labels its namespace lacks, and whether the run sets them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._kube.cluster import NAMESPACE
from .._kube.drift import Drift
from .._model.drift_rules import DriftIgnoreRule
from .._model.fields import Field
from .._model.manifest import Object, Ref, dig


class LabelChange(NamedTuple):
    name: str
    before: str | None  # None if the namespace has no such label
    after: str

    @property
    def field(self) -> Field:
        return ("metadata", "labels", self.name)


class Labelling(NamedTuple):
    namespace: str = ""
    live: Object | None = None  # None if the namespace does not exist yet
    lacking: tuple[LabelChange, ...] = ()
    is_drift: bool = False  # the release's record shows that the namespace once had these labels
    is_wanted: bool = False  # otherwise they are only reported

    @property
    def ref(self) -> Ref:
        return Ref("", NAMESPACE.name, "", self.namespace)

    @property
    def to_set(self) -> tuple[LabelChange, ...]:
        return self.lacking if self.is_wanted else ()

    def without(self, ignored: Sequence[DriftIgnoreRule]) -> Labelling:
        watched = (each for each in self.lacking if not any(rule.covers(self.ref, each.field) for rule in ignored))
        return self._replace(lacking=tuple(watched))

    @property
    def drift(self) -> Drift | None:
        if not (self.is_drift and self.lacking):
            return None
        wanted = namespace_with(self.namespace, {each.name: each.after for each in self.lacking})
        return Drift(self.ref, wanted, self.live, tuple(each.field for each in self.lacking))


def namespace_with(name: str, labels: Mapping[str, str]) -> Object:
    return {"apiVersion": "v1", "kind": NAMESPACE.name, "metadata": {"name": name, "labels": dict(labels)}}


def lacking_labels(live: Object | None, wanted: Mapping[str, str]) -> tuple[LabelChange, ...]:
    labels = dig(live, "metadata", "labels") or {}
    found = (LabelChange(name, labels.get(name), value) for name, value in wanted.items())
    return tuple(each for each in found if each.before != each.after)
