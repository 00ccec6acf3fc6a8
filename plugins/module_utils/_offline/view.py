"""Answers the questions that Helm and the planner put to an API server, from a list of kinds and of objects."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .._kube.cluster import Kind
from .._model.manifest import Object, Ref
from .apis import Apis

_PATH = re.compile(r"/(?:api/(v1)|apis/([^/]+/[^/]+))(?:/namespaces/([^/]+)(?=/.))?(?:/([^/]+))?(?:/([^/]+))?/?")


class View:
    """This is the cluster as one release meets it. `lookups` collects what its chart has asked for."""

    def __init__(self, apis: Apis, objects: Mapping[Ref, Object] | None = None) -> None:
        self.apis, self._objects = apis, objects or {}
        self.lookups: set[Ref] = set()  # a listing has no name, and an API that is not served no kind

    def answer(self, path: str, aggregated: str | None = None) -> dict[str, Any] | None:
        """Returns None for what does not exist. `aggregated` is the version of discovery that the client wants."""
        if path == "/version":
            major, minor = self.apis.version[1:].split(".")[:2]
            return {"major": major, "minor": minor, "gitVersion": self.apis.version}
        if path in ("/api", "/apis"):
            return self._all_kinds(path == "/api", aggregated) if aggregated else self._all_groups(path == "/api")
        found = _PATH.fullmatch(path)
        if not found:
            return None
        api, (namespace, plural, name) = found[1] or found[2], (each or "" for each in found.groups()[2:])
        kinds = self.apis.kinds.get(api, {}).values()
        if not plural:
            return {"kind": "APIResourceList", "groupVersion": api, "resources": list(map(_resource, kinds))}
        kind = next((each for each in kinds if each.plural == plural), None)
        return self._look_up(kind, namespace, name) if kind else None

    def found_by(self, lookup: Ref) -> list[Object]:
        return [item for ref, item in sorted(self._objects.items()) if finds(lookup, ref)]

    def _look_up(self, kind: Kind, namespace: str, name: str) -> dict[str, Any] | None:
        lookup = Ref(kind.api_version.rpartition("/")[0], kind.name, namespace, name)
        self.lookups.add(lookup)
        items = self.found_by(lookup)
        if name:
            return items[0] if items else None
        return {"apiVersion": kind.api_version, "kind": f"{kind.name}List", "metadata": {}, "items": items}

    def _groups(self, core: bool) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for api in self.apis.kinds:
            if ("/" not in api) == core:
                groups.setdefault(api.rpartition("/")[0], []).append(api)
        return groups

    def _all_groups(self, core: bool) -> dict[str, Any]:
        if core:
            return {"kind": "APIVersions", "versions": ["v1"]}
        groups = [
            {"name": group, "versions": [{"groupVersion": api, "version": api.rpartition("/")[2]} for api in apis]}
            for group, apis in self._groups(core).items()
        ]
        return {"kind": "APIGroupList", "apiVersion": "v1", "groups": groups}

    def _all_kinds(self, core: bool, version: str) -> dict[str, Any]:
        """This form spares Helm a request for each API, and lets an API have no kinds."""

        def described(api: str) -> dict[str, Any]:
            return {
                "version": api.rpartition("/")[2],
                "resources": list(map(_discovered, self.apis.kinds[api].values())),
            }

        items = [
            {"metadata": {"name": group}, "versions": list(map(described, apis))}
            for group, apis in self._groups(core).items()
        ]
        return {"kind": "APIGroupDiscoveryList", "apiVersion": f"apidiscovery.k8s.io/{version}", "items": items}


def finds(lookup: Ref, ref: Ref) -> bool:
    return lookup[:2] == ref[:2] and lookup.namespace in ("", ref.namespace) and lookup.name in ("", ref.name)


def _resource(kind: Kind) -> dict[str, Any]:
    return {"name": kind.plural, "kind": kind.name, "namespaced": kind.namespaced, "verbs": ["get", "list"]}


def _discovered(kind: Kind) -> dict[str, Any]:
    group, _, version = kind.api_version.rpartition("/")
    return {
        "resource": kind.plural,
        "responseKind": {"group": group, "version": version, "kind": kind.name},
        "scope": "Namespaced" if kind.namespaced else "Cluster",
        "verbs": ["get", "list"],
    }
