"""Finds the volume claims of StatefulSets. No manifest holds them, so Helm knows nothing of what befalls them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._kube.cluster import CLAIM, Cluster, unless_forbidden
from .._model.drift_rules import REPLICAS
from .._model.fields import value_at
from .._model.manifest import Object, Ref, dig, is_custom, is_terminating, name_of
from .._model.prediction import Prediction
from .._model.record import Key
from .dependants import STATEFUL_SET, find_dependants
from .guard import Afterwards, Fate, Verdict

_WHEN_SCALED = ("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
_START = ("spec", "ordinals", "start")


class Claim(NamedTuple):
    ref: Ref
    live: Object
    ordinal: int


def is_stateful_set(ref: Ref) -> bool:
    """Operators' kinds of that name, such as OpenKruise's, name their claims in the same way."""
    return ref.kind == "StatefulSet"


def claims_in(namespace: str, cluster: Cluster) -> dict[Ref, Object]:
    with unless_forbidden():
        found = cluster.select(CLAIM, namespace, metadata_only=True)
        return {Ref("", CLAIM.name, namespace, name_of(each)): each for each in found if not is_terminating(each)}
    return {}


def ordinal_of(claim: Ref, ref: Ref, stateful_set: Object) -> int | None:
    """Returns the number of the pod that mounts the claim, or None if the claim is not that StatefulSet's."""
    templates = dig(stateful_set, "spec", "volumeClaimTemplates")
    if claim[:3] != ("", CLAIM.name, ref.namespace) or not isinstance(templates, list):
        return None
    start, _, number = claim.name.rpartition("-")
    is_its = any(start == f"{name_of(each)}-{ref.name}" for each in templates) and re.fullmatch("[0-9]+", number)
    return int(number) if is_its else None


def claims_of(ref: Ref, stateful_set: Object, cluster: Cluster) -> Iterator[Claim]:
    if dig(stateful_set, "spec", "volumeClaimTemplates"):
        for claim, live in claims_in(ref.namespace, cluster).items():
            if (ordinal := ordinal_of(claim, ref, stateful_set)) is not None:
                yield Claim(claim, live, ordinal)


def stranded_claims(verdicts: Iterable[Verdict], key: Key, after: Afterwards, cluster: Cluster) -> Iterator[Verdict]:
    """A claim outlives its StatefulSet, but one of another name starts with empty volumes."""
    going = {each.ref: each.live for each in verdicts if each.goes}
    sets = {ref: live for ref, live in going.items() if is_stateful_set(ref)}
    # An operator's StatefulSet goes with the custom resource that owns it.
    resources = {ref: live for ref, live in going.items() if is_custom(ref.group)}
    for owned in find_dependants(resources, [STATEFUL_SET], key.namespace, cluster):
        sets[owned.ref] = cluster.reread(owned.live)
    for ref, live in sets.items():
        for claim in claims_of(ref, live or {}, cluster):
            if not (claim.ref in going or claim.ref in after.users or claim.ref in after.holders):
                yield Verdict(claim.ref, None, claim.live, Fate.STRANDED, f"{ref} goes", protected=True)


def claims_lost_by_scaling(predictions: Iterable[Prediction], cluster: Cluster) -> Iterator[Verdict]:
    sets = {each.ref: each for each in predictions if is_stateful_set(each.ref)}
    for ref, live in cluster.live((ref, each.wanted) for ref, each in sets.items()).items():
        if live is None or sets[ref].value(live, _WHEN_SCALED) != "Delete":
            continue
        now = _ordinals(value_at(live, _START), value_at(live, REPLICAS))
        then = _ordinals(sets[ref].value(live, _START), sets[ref].value(live, REPLICAS))
        for claim in claims_of(ref, live, cluster):
            if claim.ordinal in now and claim.ordinal not in then:
                why = f"{ref} shrinks, and has whenScaled: Delete"
                yield Verdict(claim.ref, None, claim.live, Fate.DELETED, why, protected=True)


def _ordinals(start: object, replicas: object) -> range:
    first = int(start) if isinstance(start, (int, float)) else 0
    return range(first, first + (int(replicas) if isinstance(replicas, (int, float)) else 1))
