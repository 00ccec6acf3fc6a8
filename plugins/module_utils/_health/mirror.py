"""Keeps a copy of each kind in each namespace that is asked about. All releases of a run share it.

One list and one watch serve a kind and a namespace, however many releases wait, and for however many pods.
"""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from .._base.errors import Failure
from .._base.threads import Memo
from .._kube.api import ApiFailure
from .._kube.cluster import POD, SECRET, Cluster, Kind, unless_forbidden
from .._model.manifest import Object, Ref, name_of

_KINDS = {
    "Pod": POD,
    "ReplicaSet": Kind("apps/v1", "ReplicaSet", "replicasets", True),
    "Secret": SECRET,
    "ConfigMap": Kind("v1", "ConfigMap", "configmaps", True),
    "StorageClass": Kind("storage.k8s.io/v1", "StorageClass", "storageclasses", False),
}
_NAMES_ONLY = ("Secret", "ConfigMap")
_RELIST = 2  # seconds after a watch has failed, as it always does for a user who may not watch


class Mirror:
    def __init__(self, cluster: Cluster, follow: bool) -> None:
        """Without `follow`, each copy stays as it was first listed."""
        self.cluster, self._follow, self._copies = cluster, follow, Memo()

    def live(self, wanted: Iterable[tuple[Ref, Object]]) -> dict[Ref, Object | None]:
        """Returns None for a missing object. One that we may not list, or of an unserved kind, is left out."""
        copies = ((ref, self._copy(self.cluster.kind_of(item), ref.namespace)) for ref, item in wanted)
        return {ref: copy.items.get(ref.name) for ref, copy in copies if copy}

    def all_like(self, ref: Ref, item: Object) -> list[Object]:
        copy = self._copy(self.cluster.kind_of(item), ref.namespace)
        return list(copy.items.values()) if copy else []

    def owned(self, kind: str, owner: Object) -> list[Object]:
        copy = self._copy(_KINDS[kind], owner["metadata"]["namespace"])
        return copy.owned_by(owner["metadata"]["uid"]) if copy else []

    def named(self, kind: str, namespace: str) -> dict[str, Object] | None:
        """Returns the objects of a kind by their names, or None if we may not list them."""
        copy = self._copy(_KINDS[kind], namespace)
        return copy.items if copy else None

    def _copy(self, kind: Kind | None, namespace: str) -> _Copy | None:
        def start() -> _Copy | None:
            with unless_forbidden():
                return _Copy(self.cluster, kind, namespace, self._follow) if kind else None
            return None

        return self._copies((kind, namespace), start)


class _Copy:
    """Its thread replaces `items` as a whole, so that readers need no lock."""

    def __init__(self, cluster: Cluster, kind: Kind, namespace: str, follow: bool) -> None:
        self._cluster, self._place = cluster, (kind, namespace)
        self._names_only = kind.api_version == "v1" and kind.name in _NAMES_ONLY
        self._owners: tuple[object, dict[str, list[Object]]] = (None, {})
        self._list()
        if follow:
            threading.Thread(target=self._keep_current, daemon=True).start()

    def owned_by(self, uid: str) -> list[Object]:
        items, (indexed, owners) = self.items, self._owners
        if indexed is not items:
            owners = defaultdict(list)
            for item in items.values():
                for owner in item["metadata"].get("ownerReferences", ()):
                    owners[owner["uid"]].append(item)
            self._owners = items, owners
        return owners.get(uid, [])

    def _list(self) -> None:
        found, self._version = self._cluster.listing(*self._place, metadata_only=self._names_only)
        self.items: dict[str, Object] = {name_of(item): _without_managers(item) for item in found}

    def _keep_current(self) -> None:
        with suppress(Failure):  # the pause fails when the run ends
            while True:
                if not self._watch():
                    self._cluster.api.runner.pause(_RELIST)
                    with suppress(ApiFailure):
                        self._list()

    def _watch(self) -> bool:
        """Says whether the next watch can go on where this one ended."""
        before = self._version
        with suppress(ApiFailure):
            for event in self._cluster.changes(*self._place, self._version, self._names_only):
                if event.get("type") not in ("ADDED", "MODIFIED", "DELETED", "BOOKMARK"):
                    return False
                item, items = event["object"], dict(self.items)
                if event["type"] == "DELETED":
                    items.pop(name_of(item), None)
                elif event["type"] != "BOOKMARK":
                    items[name_of(item)] = _without_managers(item)
                self.items, self._version = items, item["metadata"]["resourceVersion"]
            return self._version != before
        return False


def _without_managers(item: Object) -> Object:
    item["metadata"].pop("managedFields", None)
    return item
