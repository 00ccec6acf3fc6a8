"""Finds the volume claims that Kubernetes would delete along with other objects."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .._kube.cluster import CLAIM, NAMESPACE, Cluster, unless_forbidden
from .._model.manifest import Object, Ref, dig, is_terminating, name_of


class DependentClaim(NamedTuple):
    ref: Ref
    live: Object
    owners: set[Ref]  # the objects whose deletion takes it along


def dependent_claims(going: Mapping[Ref, Object | None], namespace: str, cluster: Cluster) -> Iterator[DependentClaim]:
    """Looks in the release's `namespace`, and in each that an object leaves. A claim may come twice."""
    by_uid = {dig(live, "metadata", "uid"): ref for ref, live in going.items()}
    whole = {ref.name: ref for ref in going if ref[:2] == ("", NAMESPACE.name)}

    def owners_of(item: Object, place: str, seen: frozenset[str]) -> set[Ref]:
        """The garbage collector takes an object once all its owners are gone, however indirectly."""
        owners: set[Ref] = set()
        for owner in dig(item, "metadata", "ownerReferences") or ():
            found = {by_uid[owner["uid"]]} if owner["uid"] in by_uid else set()
            if not found and owner["uid"] not in seen:
                named = cluster.identify([{**owner, "metadata": {"name": owner["name"]}}], place)
                for live in filter(None, cluster.live(named).values()):
                    found = owners_of(live, place, seen | {owner["uid"]})
            if not found:
                return set()
            owners |= found
        return owners

    for place in sorted({*whole, *(ref.namespace or namespace for ref in going)}):
        with unless_forbidden():
            for claim in cluster.select(CLAIM, place, metadata_only=True):
                ways = ({whole[place]} if place in whole else set(), owners_of(claim, place, frozenset()))
                for owners in () if is_terminating(claim) else filter(None, ways):
                    yield DependentClaim(Ref("", CLAIM.name, place, name_of(claim)), claim, owners)
