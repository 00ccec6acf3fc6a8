"""The cluster's kinds and objects."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import quote

from .._errors import Failure
from .._helm.manifest import MANAGED_BY, Object, Ref, dig, group_of, name_of
from .._system.workbench import Memo, Workbench
from .._values.merge import merge
from .api import Api, ApiFailure
from .kubeconfig import Kubeconfig

_METADATA_ONLY = {"Accept": "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}
_WORTH_LISTING = 4  # fewer objects of a kind are fetched one by one
_PAGE = "500"
# Under Helm's name, a later upgrade by hand meets no conflict with what we wrote.
_HELM = "helm"
_WRITER = {"fieldManager": _HELM}


class Kind(NamedTuple):
    api_version: str
    name: str
    plural: str
    namespaced: bool

    def path(self, namespace: str = "", name: str = "") -> str:
        scope = f"/namespaces/{quote(namespace, safe='')}" if namespace and self.namespaced else ""
        return f"{_base(self.api_version)}{scope}/{self.plural}" + (f"/{quote(name, safe='')}" if name else "")


SECRET = Kind("v1", "Secret", "secrets", True)
NAMESPACE = Kind("v1", "Namespace", "namespaces", False)
CLAIM = Kind("v1", "PersistentVolumeClaim", "persistentvolumeclaims", True)
CRD = Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", False)


def _base(api_version: str) -> str:
    return f"/{'apis' if '/' in api_version else 'api'}/{quote(api_version)}"


@contextmanager
def connect(options: Mapping[str, Any], bench: Workbench) -> Iterator[Cluster]:
    kubeconfig = Kubeconfig(options, bench)
    api = Api(kubeconfig, bench)
    try:
        yield Cluster(kubeconfig, api)
    finally:
        api.close()


class Cluster:
    def __init__(self, kubeconfig: Kubeconfig, api: Api) -> None:
        self.kubeconfig, self.api = kubeconfig, api
        self._discovered = Memo()

    def rediscover(self) -> None:
        self._discovered = Memo()

    def _discover(self, path: str) -> dict[str, Any]:
        return self._discovered(path, lambda: self._find(path) or {})

    def _find(self, path: str) -> Object | None:
        try:
            return self.api.request("GET", path)
        except ApiFailure as error:
            if error.not_found:
                return None
            raise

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

    def schemas(self, api_version: str) -> Mapping[str, Any]:
        return dig(self._discover(f"/openapi/v3{_base(api_version)}"), "components", "schemas") or {}

    def search(self, name: str, group: str | None = None) -> Kind | None:
        """The kind of that name or plural, in any letter case, under whichever version the cluster prefers."""
        return next((kind for kind in self._all_kinds(group) if name.lower() in (kind.name.lower(), kind.plural)), None)

    def _all_kinds(self, group: str | None = None) -> Iterator[Kind]:
        for name, versions in self.groups().items():
            for version in versions if group in (None, name) else ():
                with suppress(ApiFailure):  # an aggregated API that is down must not hide the others
                    yield from self.kinds(version).values()

    def groups(self) -> dict[str, list[str]]:
        """Returns the API versions of each group, the preferred one first."""
        found = self._discover("/apis")["groups"]
        return {"": ["v1"], **{each["name"]: [v["groupVersion"] for v in each["versions"]] for each in found}}

    def minor_version(self) -> str:
        return ".".join(str(self._discover("/version").get("gitVersion")).split(".")[:2])

    def contents(self, namespace: str) -> Iterator[Object]:
        """Yields the metadata of every object in the namespace that we can list."""
        kinds = {(kind.api_version.rpartition("/")[0], kind.name): kind for kind in self._all_kinds()}
        for kind in kinds.values():
            try:
                if kind.namespaced and kind.name != "Event":
                    yield from self.select(kind, namespace, metadata_only=True)
            except ApiFailure as error:
                if error.passing and kind.api_version == "v1":
                    raise

    def ref(self, item: Object, namespace: str) -> Ref:
        """`namespace` is the release's. A kind that is not served yet counts as namespaced."""
        kind = self.kind_of(item)
        own = "" if kind and not kind.namespaced else str(dig(item, "metadata", "namespace") or namespace)
        return Ref(group_of(item), str(item.get("kind")), own, name_of(item))

    def get(self, kind: Kind, namespace: str, name: str) -> Object | None:
        return self._find(kind.path(namespace, name))

    def select(self, kind: Kind, namespace: str = "", labels: str = "", metadata_only: bool = False) -> list[Object]:
        items: list[Object] = []
        query = {"labelSelector": labels, "limit": _PAGE, "continue": ""}
        while True:
            page = self.api.request("GET", kind.path(namespace), None, query, _METADATA_ONLY if metadata_only else None)
            items += ({**item, "apiVersion": kind.api_version, "kind": kind.name} for item in page["items"] or ())
            query["continue"] = page["metadata"].get("continue")
            if not query["continue"]:
                return items

    def live(self, wanted: Iterable[tuple[Ref, Object]]) -> dict[Ref, Object | None]:
        """None for an object that does not exist. One that we may not read, or of an unserved kind, is left out."""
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

    def _served(self, item: Object) -> Kind:
        kind = self.kind_of(item)
        if not kind:
            raise Failure(f"The cluster does not serve {item.get('kind')} in {item.get('apiVersion')}.")
        return kind

    def _path(self, item: Object) -> str:
        return self._served(item).path(dig(item, "metadata", "namespace") or "", name_of(item))

    def create(self, item: Object, dry_run: bool = False) -> Object:
        path = self._served(item).path(dig(item, "metadata", "namespace") or "")
        return self.api.request("POST", path, item, _writing(dry_run))

    def replace(self, item: Object, dry_run: bool = False) -> Object:
        """Fails with a conflict if the object changed since its resourceVersion."""
        return self.api.request("PUT", self._path(item), item, _writing(dry_run))

    def apply(self, item: Object, dry_run: bool = False) -> Object:
        headers = {"Content-Type": "application/apply-patch+yaml"}
        return self.api.request("PATCH", self._path(item), item, {**_writing(dry_run), "force": "true"}, headers)

    def patch(self, live: Object, changes: Object, manager: str = _HELM) -> Object:
        headers = {"Content-Type": "application/merge-patch+json"}
        return self.api.request("PATCH", self._path(live), changes, {"fieldManager": manager}, headers)

    def mark_as_applied(self, live: Object | None) -> None:
        """Makes what we wrote in Helm's name count as applied. Helm 4 would otherwise conflict with itself."""
        while live:
            entries = live["metadata"].get("managedFields") or []
            helms = [each for each in entries if each.get("manager") == _HELM and not each.get("subresource")]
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
                live = self._find(self._path(live))

    def may_delete(self, live: Object) -> bool:
        with unless_forbidden():
            self.api.request("DELETE", self._path(live), {"dryRun": ["All"]}, {"dryRun": "All"})
            return True
        return False

    def delete(self, item: Object) -> None:
        """Deletes that very object, not a newer one of its name."""
        options = {"preconditions": {"uid": item["metadata"]["uid"]}, "propagationPolicy": "Background"}
        try:
            self.api.request("DELETE", self._path(item), options)
        except ApiFailure as error:
            if not (error.not_found or error.conflict):
                raise


def _writing(dry_run: bool) -> dict[str, str]:
    return {**_WRITER, "dryRun": "All"} if dry_run else _WRITER


@contextmanager
def unless_forbidden() -> Iterator[None]:
    """For what a user whose rights end at one namespace must do without."""
    try:
        yield
    except ApiFailure as error:
        if not error.forbidden:
            raise
