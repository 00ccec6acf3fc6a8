"""Writes objects. Only the steps of a plan get a writer."""

from __future__ import annotations

from typing import Any

from .._model.manifest import Object
from .._model.merge import merge
from .api import ApiFailure
from .cluster import APPLY, FIELD_MANAGER, MERGE, Cluster

_AS_HELM = {"fieldManager": FIELD_MANAGER}


class ClusterWriter:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._path = cluster, cluster.path_of
        self.has_written = False  # or has tried to

    def _request(self, method: str, path: str, *content: Any) -> Object:
        self.has_written = True
        return self._cluster.api.request(method, path, *content)

    def create(self, item: Object, manager: str = FIELD_MANAGER) -> Object:
        return self._request("POST", self._path(item, named=False), item, {"fieldManager": manager})

    def replace(self, item: Object) -> Object:
        """Fails with a conflict if the object changed since its resourceVersion."""
        return self._request("PUT", self._path(item), item, _AS_HELM)

    def apply(self, item: Object) -> Object:
        return self._request("PATCH", self._path(item), item, {**_AS_HELM, "force": "true"}, APPLY)

    def patch(self, live: Object, changes: Object, manager: str = FIELD_MANAGER) -> Object:
        return self._request("PATCH", self._path(live), changes, {"fieldManager": manager}, MERGE)

    def mark_as_applied(self, live: Object | None) -> None:
        """Makes what we wrote in Helm's name count as applied. Helm 4 would otherwise conflict with itself."""
        while live:
            entries = live["metadata"].get("managedFields") or []
            helms = [each for each in entries if each.get("manager") == FIELD_MANAGER and not each.get("subresource")]
            if all(each["operation"] == "Apply" for each in helms):
                return
            applied = {**helms[0], "operation": "Apply", "fieldsV1": merge(each["fieldsV1"] for each in helms)}
            managers = [applied, *(each for each in entries if each not in helms)]
            metadata = {"resourceVersion": live["metadata"]["resourceVersion"], "managedFields": managers}
            try:
                self.patch(live, {"metadata": metadata})
                return
            except ApiFailure as error:
                if not error.conflict:
                    raise
                live = self._cluster.reread(live)

    def orphan(self, live: Object) -> None:
        """Deletes the object, but not what it owns. Fails with a conflict if it changed since it was read."""
        preconditions = {key: live["metadata"][key] for key in ("uid", "resourceVersion")}
        self._request("DELETE", self._path(live), {"preconditions": preconditions, "propagationPolicy": "Orphan"})

    def delete(self, item: Object) -> None:
        """Deletes that very object, not a newer one of its name."""
        options = {"preconditions": {"uid": item["metadata"]["uid"]}, "propagationPolicy": "Background"}
        try:
            self._request("DELETE", self._path(item), options)
        except ApiFailure as error:
            if not (error.not_found or error.conflict):
                raise
