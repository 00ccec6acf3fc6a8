"""Finds the objects with data that Kubernetes would delete along with other objects."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from .._kube.cluster import CLAIM, NAMESPACE, SECRET, Cluster, Kind, unless_forbidden
from .._model.manifest import Object, Ref, dig, group_of, is_terminating, name_of

STATEFUL_SET = Kind("apps/v1", "StatefulSet", "statefulsets", True)
WITH_DATA = (CLAIM, SECRET, STATEFUL_SET)


class Dependant(NamedTuple):
    ref: Ref
    live: Object
    owners: set[Ref]  # the objects whose deletion takes it along


def find_dependants(
    going: Mapping[Ref, Object | None], kinds: Sequence[Kind], namespace: str, cluster: Cluster
) -> Iterator[Dependant]:
    """Looks in the release's `namespace`, and in each that an object leaves. An object may come twice."""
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

    for place, kind in product(sorted({*whole, *(ref.namespace or namespace for ref in going)}), kinds):
        with unless_forbidden():
            for item in cluster.select(kind, place, metadata_only=True):
                if is_terminating(item):
                    continue
                ways = ({whole[place]} if place in whole else set(), owners_of(item, place, frozenset()))
                for owners in filter(None, ways):
                    yield Dependant(Ref(group_of(item), kind.name, place, name_of(item)), item, owners)
