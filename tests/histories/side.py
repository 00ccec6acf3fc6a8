"""One side of a history, ours or the twin's: its namespaces and its CRD, as a person with kubectl sees them."""

from __future__ import annotations

import base64
import gzip
import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from . import charts, controllers
from .api import Api
from .history import (
    AWKWARD,
    CONFIG,
    CRD,
    DATABASE,
    LEASE,
    NAMESPACE,
    NAMESPACES,
    RESOURCE,
    SECRET,
    SERVICE,
    TAG,
    VOLUME,
    WIDGETS,
    WORKLOAD,
    Item,
    Ref,
)
from .state import Live, Revision, State, content, leaves

_COLLECTIONS = {
    NAMESPACE: "/api/v1/namespaces",
    CRD: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
    VOLUME: "/api/v1/namespaces/{namespace}/persistentvolumeclaims",
    SECRET: "/api/v1/namespaces/{namespace}/secrets",
    CONFIG: "/api/v1/namespaces/{namespace}/configmaps",
    SERVICE: "/api/v1/namespaces/{namespace}/services",
    WORKLOAD: "/apis/apps/v1/namespaces/{namespace}/deployments",
    DATABASE: "/apis/apps/v1/namespaces/{namespace}/statefulsets",
    RESOURCE: "/apis/{prefix}.test/v1/namespaces/{namespace}/widgets",
    LEASE: "/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases",
}
KEPT_BY_HAND = "kept-by-hand"  # This label tells a person's mark from one that the collection made.
_STORAGE_CLASSES, _EXPANDABLE = "/apis/storage.k8s.io/v1/storageclasses", "histories-expandable"
_RECORD = "helm.sh/release.v1"
_OWNER = ("meta.helm.sh/release-namespace", "meta.helm.sh/release-name")


class Side:
    def __init__(self, api: Api, prefix: str, kinds: set[str]) -> None:
        """Beyond Namespaces, Secrets and the CRD, it reads only the `kinds` that matter to the history."""
        self.prefix, self.state = prefix, State()
        self._api, self._kinds = api, [SECRET, *sorted(kinds - {SECRET, NAMESPACE, CRD})]
        self._first_uids: dict[str, str] = {}
        self._unpacked: dict[str, Revision] = {}
        if DATABASE in kinds:
            expandable = {"metadata": {"name": _EXPANDABLE}, "provisioner": "test/none", "allowVolumeExpansion": True}
            with suppress(RuntimeError):  # another history has made it
                api.request("POST", _STORAGE_CLASSES, expandable)

    def namespace(self, name: str) -> str:
        return f"{self.prefix}-{name}"

    def ref(self, kind: str, namespace: str, name: str) -> Ref:
        """Returns the address of an object that the cluster knows by these names."""
        if kind == CRD:
            return WIDGETS
        return Ref(kind, namespace.removeprefix(f"{self.prefix}-"), name.removeprefix(f"{self.prefix}-"))

    def create(self, item: Item, namespace: str) -> None:
        ref = item.ref(namespace)
        self._api.request(
            "POST", self._collection(ref.kind, ref.namespace), charts.manifest(item, namespace, self.prefix)
        )

    def patch(self, ref: Ref, change: object) -> None:
        self._api.request("PATCH", self._path(ref), change)

    def delete(self, ref: Ref) -> None:
        self._api.request("DELETE", self._path(ref))

    def hand_over(self, ref: Ref, key: str) -> None:
        """Marks an object, if it exists, so that Helm adopts it into the release."""
        annotations = dict(zip(_OWNER, self.namespace(key).split("/")))
        self.patch(ref, {"metadata": {"annotations": annotations, "labels": {"app.kubernetes.io/managed-by": "Helm"}}})

    def drop_pending(self, key: str) -> None:
        """Deletes the record of an operation that Helm left pending, as its users do to get on."""
        namespace, name = key.split("/")
        for revision in self.state.releases.get(key, ())[-1:]:
            if revision.status.startswith("pending"):
                self.delete(Ref(SECRET, namespace, f"sh.helm.release.v1.{name}.v{revision.number}"))
                self.settle()

    def pending(self, namespaces: set[str]) -> set[str]:
        """Returns the UIDs of the records of operations that have begun and not ended."""
        query = "?labelSelector=status+in+(pending-install,pending-upgrade,pending-rollback,uninstalling)"
        records = (each for name in namespaces for each in self._api.items(self._collection(SECRET, name) + query))
        return {record["metadata"]["uid"] for record in records}

    def write_statuses(self, namespaces: set[str]) -> None:
        """Does the controllers' part while a run waits for it."""
        for kind in set(self._kinds) & {VOLUME, WORKLOAD, DATABASE}:
            for namespace in namespaces:
                for body in self._api.items(self._collection(kind, namespace)):
                    self._write_status(Ref(kind, namespace, body["metadata"]["name"]), body)

    def settle(self) -> State:
        """Reads the state once the controllers have finished, so that no later step races with them."""
        deadline = time.monotonic() + 300
        while True:
            found = []
            for ref, body in self._read():
                if "deletionTimestamp" in body["metadata"] or (ref.kind == CRD and not _established(body)):
                    if time.monotonic() > deadline:
                        raise RuntimeError(f"{ref} of {self.prefix} did not settle in five minutes.")
                    time.sleep(1 if ref.kind == NAMESPACE else 0.1)
                    break
                found.append((ref, body))
            else:
                found += self._create_claims({ref for ref, _ in found})
                self.state = self._state([(ref, self._write_status(ref, body)) for ref, body in found])
                return self.state

    def _create_claims(self, present: set[Ref]) -> Iterator[tuple[Ref, Any]]:
        for claim in {charts.claim_of(ref) for ref in present if ref.kind == DATABASE} - present:
            body = charts.manifest(Item("", "volume", claim.name), claim.namespace, self.prefix)
            body["spec"] = {**body["spec"], "storageClassName": _EXPANDABLE}
            yield claim, self._api.request("POST", self._collection(VOLUME, claim.namespace), body)

    def _write_status(self, ref: Ref, body: Any) -> Any:
        """Returns the object as it is afterwards."""
        status = controllers.missing_status(ref, body)
        if not status:
            return body
        return self._api.request("PATCH", f"{self._path(ref)}/status", {"status": status}) or body

    def _read(self) -> Iterator[tuple[Ref, Any]]:
        names = ",".join(map(self.namespace, NAMESPACES))
        namespaces = self._api.items(
            f"{_COLLECTIONS[NAMESPACE]}?labelSelector=kubernetes.io/metadata.name+in+({names})"
        )
        refs = [self.ref(NAMESPACE, "", each["metadata"]["name"]) for each in namespaces]
        yield from zip(refs, namespaces)
        definition = self._api.request("GET", self._path(WIDGETS))
        if definition:
            yield WIDGETS, definition
        for kind in (kind for kind in self._kinds if definition or kind != RESOURCE):
            for namespace in refs:
                for body in self._api.items(self._collection(kind, namespace.name)):
                    yield Ref(kind, namespace.name, body["metadata"]["name"]), body

    def _state(self, found: list[tuple[Ref, Any]]) -> State:
        objects: dict[Ref, Live] = {}
        releases: dict[str, list[Revision]] = {}
        probes: dict[str, dict[str, str]] = {}
        for ref, body in found:
            if body.get("type") == _RECORD:
                key = f"{ref.namespace}/{body['metadata']['labels']['name']}"
                releases.setdefault(key, []).append(self._revision(body))
            elif ref.name.endswith(charts.PROBE):
                probes[f"{ref.namespace}/{ref.name.removesuffix(charts.PROBE)}"] = body["data"]
            elif ref.kind not in (LEASE, SERVICE) and not ref.name.endswith(AWKWARD):
                objects[ref] = self._live(ref, body)
        return State(
            objects,
            {key: tuple(sorted(each)) for key, each in releases.items() if max(each).status != "uninstalled"},
            next((charts.schema_fields(body["spec"]) for ref, body in found if ref == WIDGETS), frozenset()),
            {ref: body["metadata"]["resourceVersion"] for ref, body in found},
            {ref: content(body) for ref, body in found},
            probes,
            tuple(each for ref, body in found if ref == WIDGETS for each in body["status"]["storedVersions"]),
            {ref: _size(body) for ref, body in found if ref.kind in (VOLUME, DATABASE)},
            {ref: _tags(body["metadata"]) for ref, body in found},
            {ref: _looks(ref, body) for ref, body in found if body.get("type") != _RECORD},
        )

    def _revision(self, record: Any) -> Revision:
        """Most records are as they were at the last look, and need not be unpacked again."""
        version = record["metadata"]["resourceVersion"]
        if version not in self._unpacked:
            self._unpacked[version] = _revision(record)
        return self._unpacked[version]

    def _live(self, ref: Ref, body: Any) -> Live:
        annotations = body["metadata"].get("annotations", {})
        owner = "/".join(annotations[name] for name in _OWNER if name in annotations).removeprefix(f"{self.prefix}-")
        data = frozenset(leaves(body.get("spec" if ref.kind == RESOURCE else "data", {})))
        edited = any(leaf.startswith("note=") for leaf in data)
        wished = ref.name == "kept" or KEPT_BY_HAND in body["metadata"].get("labels", {})
        uid, earlier = body["metadata"]["uid"], self.state.objects.get(ref)
        if ref.kind == DATABASE and earlier and earlier.owner == owner and self.state.sizes[ref] != _size(body):
            self._first_uids[uid] = earlier.uid
        uid = self._first_uids.get(uid, uid)
        return Live(uid, owner, wished and charts.KEEP.items() <= annotations.items(), edited, data)

    def _collection(self, kind: str, namespace: str) -> str:
        return _COLLECTIONS[kind].format(namespace=self.namespace(namespace), prefix=self.prefix)

    def _path(self, ref: Ref) -> str:
        return f"{self._collection(ref.kind, ref.namespace)}/{charts.real_name(ref, self.prefix)}"


def _size(body: Any) -> int:
    claim = body["spec"].get("volumeClaimTemplates", [body])[0]
    return int(claim["spec"]["resources"]["requests"]["storage"].removesuffix("Gi"))


def _tags(metadata: Any) -> dict[str, str]:
    both = {**metadata.get("labels", {}), **metadata.get("annotations", {})}
    return {name.removeprefix(TAG): value for name, value in both.items() if name.startswith(TAG)}


def _looks(ref: Ref, body: Any) -> frozenset[str]:
    """An edit by hand is no part of it. Nor are a resource's fields, which come and go with those of the CRD."""
    own = () if ref.kind == RESOURCE else (*content(body), *leaves(body.get("data") or {}))
    return frozenset(each for each in (*own, *leaves(_tags(body["metadata"]))) if each.partition("=")[0] != "note")


def _established(crd: Any) -> bool:
    conditions = crd["status"].get("conditions") or ()
    return any((each["type"], each["status"]) == ("Established", "True") for each in conditions)


def _revision(record: Any) -> Revision:
    release = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(record["data"]["release"]))))
    # All manifests have the same chart version, so their probe says which they are.
    of_manifests = re.search(rf"{charts.EDITION}([\d.]+)", release.get("manifest", ""))
    return Revision(
        release["version"],
        record["metadata"]["uid"],
        release["info"]["status"],
        of_manifests[1] if of_manifests else release["chart"]["metadata"]["version"],
        release.get("apply_method") == "ssa",
        release["info"].get("description", ""),
        release.get("config") or {},
        release.get("manifest", ""),
        any("pre-rollback" in hook["events"] for hook in release.get("hooks") or ()),
        bool(release.get("chartlayers_replacing")),
    )
