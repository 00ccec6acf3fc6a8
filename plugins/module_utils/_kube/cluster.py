"""Reads the cluster's kinds and objects, and asks by dry runs. Writing is left to `writer`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import quote

from .._base.errors import Failure, Warn
from .._base.process import Runner
from .._base.threads import Memo
from .._base.user_files import Files
from .._model.fields import Field, overlay, value_at
from .._model.manifest import MANAGED_BY, Document, Object, Ref, dig, group_of, name_of, objects_of
from .._model.record import Key
from .._model.request import Connection
from .api import Api, ApiFailure
from .kubeconfig import Kubeconfig

_METADATA_ONLY = {"Accept": "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}
_WORTH_LISTING = 4  # fewer objects of a kind are fetched one by one
_PAGE = "500"
_WATCH_SECONDS = 300
# Under Helm's name, a later upgrade by hand meets no conflict with what we wrote.
FIELD_MANAGER = "helm"
# Helm removes what it wrote itself once that leaves the manifest, so what is to stay is written under this name.
OWN_MANAGER = "chartlayers"
APPLY = {"Content-Type": "application/apply-patch+yaml"}
MERGE = {"Content-Type": "application/merge-patch+json"}
_DRY_RUN = {"fieldManager": FIELD_MANAGER, "dryRun": "All"}


class Kind(NamedTuple):
    api_version: str
    name: str
    plural: str
    namespaced: bool

    def path(self, namespace: str = "", name: str = "") -> str:
        scope = f"/namespaces/{quote(namespace, safe='')}" if namespace and self.namespaced else ""
        return f"{_base(self.api_version)}{scope}/{self.plural}" + (f"/{quote(name, safe='')}" if name else "")


SECRET = Kind("v1", "Secret", "secrets", True)
POD = Kind("v1", "Pod", "pods", True)
NAMESPACE = Kind("v1", "Namespace", "namespaces", False)
CLAIM = Kind("v1", "PersistentVolumeClaim", "persistentvolumeclaims", True)
CRD = Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", False)
ADMISSION = "admissionregistration.k8s.io/v1"
_REVIEW = Kind("authentication.k8s.io/v1", "SelfSubjectReview", "selfsubjectreviews", False)


def _base(api_version: str) -> str:
    return f"/{'apis' if '/' in api_version else 'api'}/{quote(api_version)}"


@contextmanager
def connect(options: Connection, helm_path: str, runner: Runner, files: Files, warn: Warn) -> Iterator[Cluster]:
    kubeconfig = Kubeconfig(options, helm_path, runner, files, warn)
    api = Api(kubeconfig, runner)
    try:
        yield Cluster(kubeconfig, api)
    finally:
        api.close()


class Cluster:
    def __init__(self, kubeconfig: Kubeconfig, api: Api) -> None:
        self.kubeconfig, self.api = kubeconfig, api
        self._discovered = Memo()
        self._unscoped: set[tuple[str, str]] = set()  # the group and kind of each cluster-scoped CRD that is to come

    def helm_flags(self, key: Key) -> list[str]:
        """Returns the flags that show this cluster to the chart of that release."""
        return self.kubeconfig.helm_flags

    def rediscover(self) -> None:
        self._discovered = Memo()

    def _discover(self, path: str) -> dict[str, Any]:
        return self._discovered(path, lambda: self.api.find(path) or {})

    def kinds(self, api_version: str) -> dict[str, Kind]:
        def index() -> dict[str, Kind]:
            resources = self._discover(_base(api_version)).get("resources") or ()
            whole = (entry for entry in resources if "/" not in entry["name"])
            return {each["kind"]: Kind(api_version, each["kind"], each["name"], each["namespaced"]) for each in whole}

        return self._discovered(("kinds", api_version), index) if api_version else {}

    def kind_of(self, item: Object) -> Kind | None:
        return self.kinds(str(item.get("apiVersion") or "")).get(str(item.get("kind")))

    def serves(self, api_version: str, kind: str) -> bool:
        return kind in self.kinds(api_version)

    def has_status(self, item: Object) -> bool:
        """Says whether the object's kind has the subresource through which a controller reports."""
        kind = self.kind_of(item)
        resources = self._discover(_base(item["apiVersion"])).get("resources") or ()
        return bool(kind and any(each["name"] == f"{kind.plural}/status" for each in resources))

    def schemas(self, api_version: str) -> Mapping[str, Any]:
        return dig(self._discover(f"/openapi/v3{_base(api_version)}"), "components", "schemas") or {}

    def search(self, name: str, group: str | None = None) -> Kind | None:
        """Returns the kind of that name or plural, in any letter case, under whichever version the cluster prefers."""
        return next((kind for kind in self._all_kinds(group) if name.lower() in (kind.name.lower(), kind.plural)), None)

    def _all_kinds(self, group: str | None = None) -> Iterator[Kind]:
        for name, versions in self.groups().items():
            if group in (None, name):
                for version in versions:
                    with suppress(ApiFailure):  # an aggregated API that is down must not hide the others
                        yield from self.kinds(version).values()

    def groups(self) -> dict[str, list[str]]:
        """Returns the API versions of each group, the preferred one first."""
        found = self._discover("/apis")["groups"]
        return {"": ["v1"], **{each["name"]: [v["groupVersion"] for v in each["versions"]] for each in found}}

    def minor_version(self) -> str:
        return ".".join(str(self._discover("/version").get("gitVersion")).split(".")[:2])

    def validates_fields(self) -> bool:
        """Say whether the server itself looks for unknown fields, as it always does since Kubernetes 1.27."""
        return [int(part) for part in re.findall(r"\d+", self.minor_version())] >= [1, 27]

    def has_namespace(self, name: str) -> bool:
        """A namespace that exists is asked for once, until `rediscover`."""
        known: set[str] = self._discovered("namespaces", set)
        if name not in known and self.get(NAMESPACE, "", name):
            known.add(name)
        return name in known

    def policy_parameters(self) -> set[str]:
        """Returns the names of the objects from which admission policies take their parameters."""

        def read() -> set[str]:
            with suppress(ApiFailure):
                if kind := self.kinds(ADMISSION).get("ValidatingAdmissionPolicyBinding"):
                    return {dig(each, "spec", "paramRef", "name") for each in self.select(kind)} - {None}
            return set()

        return self._discovered("parameters", read)

    def user_name(self) -> str | None:
        """Returns the cluster's name for the user, or None if it will not say, as before Kubernetes 1.28."""
        review = {"apiVersion": _REVIEW.api_version, "kind": _REVIEW.name, "metadata": {}}
        with suppress(Failure, ValueError):
            name = dig(self.api.request("POST", _REVIEW.path(), review, timeout=5), "status", "userInfo", "username")
            return str(name) if name else None
        return None

    def contents(self, namespace: str) -> Iterator[Object]:
        """Yields the metadata of every object in the namespace that we can list."""
        kinds = {(kind.api_version.rpartition("/")[0], kind.name): kind for kind in self._all_kinds()}
        for kind in kinds.values():
            try:
                if kind.namespaced and kind.name != "Event":
                    yield from self.select(kind, namespace, metadata_only=True)
            except ApiFailure as error:
                if error.retryable and kind.api_version == "v1":
                    raise

    def expect(self, crds: Iterable[Object]) -> None:
        """Learns from these CRDs which kinds have no namespace, since the cluster may not serve them yet."""
        for crd in crds:
            if dig(crd, "spec", "scope") == "Cluster":
                self._unscoped.add((str(dig(crd, "spec", "group")), str(dig(crd, "spec", "names", "kind"))))

    def ref(self, item: Object, namespace: str) -> Ref:
        """`namespace` is the release's. A kind that is neither served nor expected counts as namespaced."""
        served, group, kind = self.kind_of(item), group_of(item), str(item.get("kind"))
        namespaced = served.namespaced if served else (group, kind) not in self._unscoped
        own = str(dig(item, "metadata", "namespace") or namespace) if namespaced else ""
        return Ref(group, kind, own, name_of(item))

    def identify(self, objects: Iterable[Object], namespace: str) -> list[tuple[Ref, Object]]:
        return [(self.ref(item, namespace), item) for item in objects]

    def by_ref(self, documents: Iterable[Document], namespace: str) -> dict[Ref, Object]:
        return dict(self.identify(objects_of(documents), namespace))

    def get(self, kind: Kind, namespace: str, name: str) -> Object | None:
        return self.api.find(kind.path(namespace, name))

    def reread(self, live: Object) -> Object | None:
        return self.api.find(self.path_of(live))

    def select(self, kind: Kind, namespace: str = "", labels: str = "", metadata_only: bool = False) -> list[Object]:
        return self.listing(kind, namespace, labels, metadata_only)[0]

    def changes(self, kind: Kind, namespace: str, version: str, metadata_only: bool) -> Iterator[Object]:
        """Yields the events of one watch, from the resourceVersion `version` on."""
        query = {"watch": 1, "resourceVersion": version, "allowWatchBookmarks": 1, "timeoutSeconds": _WATCH_SECONDS}
        accept = _METADATA_ONLY["Accept"].replace("MetadataList", "Metadata") if metadata_only else "application/json"
        # The server sends a bookmark every minute, so a longer silence is a dead connection.
        return self.api.stream(kind.path(namespace), query, {"Accept": accept}, timeout=75)

    def listing(
        self, kind: Kind, namespace: str, labels: str = "", metadata_only: bool = False
    ) -> tuple[list[Object], str]:
        """Returns the objects, and the resourceVersion at which a watch goes on from them."""
        items: list[Object] = []
        query = {"labelSelector": labels, "limit": _PAGE, "continue": ""}
        while True:
            page = self.api.request("GET", kind.path(namespace), None, query, _METADATA_ONLY if metadata_only else None)
            items += ({**item, "apiVersion": kind.api_version, "kind": kind.name} for item in page["items"] or ())
            query["continue"] = page["metadata"].get("continue")
            if not query["continue"]:
                return items, page["metadata"].get("resourceVersion", "")

    def live(self, wanted: Iterable[tuple[Ref, Object]]) -> dict[Ref, Object | None]:
        """Returns None for a missing object. One that we may not read, or of an unserved kind, is left out."""
        batches: dict[tuple[Kind, str], list[Ref]] = defaultdict(list)
        for ref, item in wanted:
            kind = self.kind_of(item)
            if kind and ref.name:
                batches[kind, ref.namespace].append(ref)
        found: dict[Ref, Object | None] = {}
        for (kind, namespace), refs in batches.items():
            listed = {}
            with unless_forbidden():
                if len(refs) >= _WORTH_LISTING:
                    listed = {name_of(item): item for item in self.select(kind, namespace, f"{MANAGED_BY}=Helm")}
            for ref in refs:
                with unless_forbidden():
                    found[ref] = listed.get(ref.name) or self.get(kind, namespace, ref.name)
        return found

    def path_of(self, item: Object, named: bool = True) -> str:
        kind = self.kind_of(item)
        if not kind:
            raise Failure(f"The cluster does not serve {item.get('kind')} in {item.get('apiVersion')}.")
        return kind.path(dig(item, "metadata", "namespace") or "", name_of(item) if named else "")

    def would_create(self, item: Object, warnings: list[str] | None = None) -> Object:
        """Returns what the server would store, by a dry run, and adds to its `warnings`. So do the next two."""
        return self.api.request("POST", self.path_of(item, named=False), item, _DRY_RUN, warnings=warnings)

    def would_replace(self, item: Object, strictly: bool = False, warnings: list[str] | None = None) -> Object:
        """If it is asked `strictly`, the server refuses an unknown field instead of dropping it."""
        query = {**_DRY_RUN, "fieldValidation": "Strict" if strictly else "Warn"}
        return self.api.request("PUT", self.path_of(item), item, query, warnings=warnings)

    def would_apply(self, item: Object, force: bool = True, warnings: list[str] | None = None) -> Object:
        query = {**_DRY_RUN, "force": str(force).lower()}
        return self.api.request("PATCH", self.path_of(item), item, query, APPLY, warnings=warnings)

    def would_patch(self, live: Object, changes: Object, warnings: list[str] | None = None) -> Object:
        return self.api.request("PATCH", self.path_of(live), changes, _DRY_RUN, MERGE, warnings=warnings)

    def would_orphan(self, live: Object) -> None:
        """The server reads a deletion's options from its body, if it has one."""
        options = {"dryRun": ["All"], "propagationPolicy": "Orphan"}
        self.api.request("DELETE", self.path_of(live), options, {"dryRun": "All"})

    def would_clear(self, live: Object, fields: Sequence[Field], wanted: Object) -> Object:
        """Returns the object without those of the fields that the server lets go. It may give one a default again.

        A field that `wanted` states is replaced instead.
        """
        cleared = overlay(live, wanted, [each for each in fields if value_at(live, each) is not None])
        try:
            return live if cleared == live else self.would_replace(cleared)
        except ApiFailure as error:
            if error.conflict or not error.status:
                raise
        if len(fields) > 1:
            for field in reversed(fields):
                live = self.would_clear(live, [field], wanted)
        return live


@contextmanager
def unless_forbidden() -> Iterator[None]:
    """Ignores a 403 Forbidden in the block, for a user whose rights end at one namespace."""
    try:
        yield
    except ApiFailure as error:
        if not error.forbidden:
            raise
