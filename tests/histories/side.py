"""One side of a history, ours or the twin's: its namespaces and its CRD, as a person with kubectl sees them."""

from __future__ import annotations

import base64
import gzip
import json
import time
from collections.abc import Iterator
from typing import Any

from . import charts
from .api import Api
from .history import (
    AWKWARD,
    CONFIG,
    CRD,
    LEASE,
    NAMESPACE,
    NAMESPACES,
    RESOURCE,
    SECRET,
    SERVICE,
    VOLUME,
    WIDGETS,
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
    RESOURCE: "/apis/{prefix}.test/v1/namespaces/{namespace}/widgets",
    LEASE: "/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases",
}
_OWNER = ("meta.helm.sh/release-namespace", "meta.helm.sh/release-name")


class Side:
    def __init__(self, api: Api, prefix: str, kinds: set[str]) -> None:
        """Beyond Namespaces, Secrets and the CRD, it reads only the `kinds` that matter to the history."""
        self.prefix, self.state = prefix, State()
        self._api, self._kinds = api, [SECRET, *(kinds & {VOLUME, CONFIG, RESOURCE, SERVICE, LEASE})]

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

    def bind_volumes(self, namespaces: set[str]) -> None:
        """Does a provisioner's part, for which a Helm that waits would wait."""
        for namespace in namespaces if VOLUME in self._kinds else ():
            for claim in self._api.items(self._collection(VOLUME, namespace)):
                if claim["status"]["phase"] != "Bound":
                    path = self._path(Ref(VOLUME, namespace, claim["metadata"]["name"]))
                    self._api.request("PATCH", f"{path}/status", {"status": {"phase": "Bound"}})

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
                self.state = self._state(found)
                return self.state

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
        for ref, body in found:
            if body.get("type") == "helm.sh/release.v1":
                releases.setdefault(f"{ref.namespace}/{body['metadata']['labels']['name']}", []).append(_revision(body))
            elif ref.kind not in (LEASE, SERVICE) and not ref.name.endswith(AWKWARD):
                objects[ref] = self._live(ref, body)
        return State(
            objects,
            {key: tuple(sorted(revisions)) for key, revisions in releases.items()},
            next((charts.schema_fields(body["spec"]) for ref, body in found if ref == WIDGETS), frozenset()),
            {ref: body["metadata"]["resourceVersion"] for ref, body in found},
            {ref: content(body) for ref, body in found},
        )

    def _live(self, ref: Ref, body: Any) -> Live:
        annotations = body["metadata"].get("annotations", {})
        owner = "/".join(annotations[name] for name in _OWNER if name in annotations).removeprefix(f"{self.prefix}-")
        data = frozenset(leaves(body.get("spec" if ref.kind == RESOURCE else "data", {})))
        edited = any(leaf.startswith("note=") for leaf in data)
        return Live(body["metadata"]["uid"], owner, charts.KEEP.items() <= annotations.items(), edited, data)

    def _collection(self, kind: str, namespace: str) -> str:
        return _COLLECTIONS[kind].format(namespace=self.namespace(namespace), prefix=self.prefix)

    def _path(self, ref: Ref) -> str:
        return f"{self._collection(ref.kind, ref.namespace)}/{charts.real_name(ref, self.prefix)}"


def _established(crd: Any) -> bool:
    conditions = crd["status"].get("conditions") or ()
    return any((each["type"], each["status"]) == ("Established", "True") for each in conditions)


def _revision(record: Any) -> Revision:
    release = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(record["data"]["release"]))))
    version = release["chart"]["metadata"]["version"]
    server_side = release.get("apply_method") == "ssa"
    return Revision(release["version"], record["metadata"]["uid"], release["info"]["status"], version, server_side)
