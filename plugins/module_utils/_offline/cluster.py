"""Stands in for a cluster that has its namespaces and no release, so that the planner runs with no cluster at all."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from http import HTTPStatus
from typing import Any

from .._helm.client import Helm
from .._kube.api import Api, ApiFailure
from .._kube.cluster import NAMESPACE, Cluster, Kind
from .._kube.kubeconfig import Destination, Kubeconfig
from .._model.fields import as_stored
from .._model.manifest import Object, Ref, group_of, is_custom
from .._model.record import Key
from .apis import Apis, guessed_kind, kinds_defined_by
from .data import refused_data
from .metadata import refused_metadata
from .server import Server
from .view import View


@contextmanager
def assume(apis: Apis, helm: Helm) -> Iterator[AssumedCluster]:
    views: dict[Key, View] = {}
    with closing(Server(views.__getitem__)) as server:
        yield AssumedCluster(_Kubeconfig(server, helm), apis, views, server, helm)


class AssumedCluster(Cluster):
    def __init__(self, kubeconfig: Kubeconfig, apis: Apis, views: dict[Key, View], server: Server, helm: Helm) -> None:
        super().__init__(kubeconfig, _Api(View(apis), helm))
        self.apis, self._views, self._server = apis, views, server
        self._defined: set[tuple[str, str]] = set()  # the group and kind of each CRD that a release brings

    def view_of(self, key: Key) -> View:
        return self._views.setdefault(key, View(self.apis))

    def show(self, key: Key, view: View) -> None:
        """From now on, this is what the release's chart sees."""
        self._views[key] = view

    def helm_flags(self, key: Key) -> list[str]:
        self.view_of(key)
        return [*self.kubeconfig.helm_flags, f"--kube-apiserver={self._server.url(key)}"]

    def expect(self, crds: Iterable[Object]) -> None:
        crds = list(crds)
        super().expect(crds)
        self._defined.update((each.api_version.rpartition("/")[0], each.name) for each in kinds_defined_by(crds))

    def kind_of(self, item: Object) -> Kind | None:
        if self.takes_on_trust(item):
            return guessed_kind(item["apiVersion"], item["kind"])
        return super().kind_of(item)

    def takes_on_trust(self, item: Object) -> bool:
        """The real cluster may have a CRD that nobody named. One that a release brings must come through `needs`."""
        api, group, kind = item.get("apiVersion"), group_of(item), item.get("kind")
        if not (isinstance(api, str) and isinstance(kind, str)) or kind in self.apis.kinds.get(api, ()):
            return False
        return self.apis.kinds.get(api) == {} or (is_custom(group) and (group, kind) not in self._defined)

    def get(self, kind: Kind, namespace: str, name: str) -> Object | None:
        """Only the real cluster could tell that a namespace is missing."""
        return {"apiVersion": "v1", "kind": kind.name, "metadata": {"name": name}} if kind == NAMESPACE else None

    def live(self, wanted: Iterable[tuple[Ref, Object]]) -> dict[Ref, Object | None]:
        return {ref: None for ref, _ in wanted}


class _Api(Api):
    def __init__(self, view: View, helm: Helm) -> None:
        self._view, self.runner, self._clock_offset = view, helm.runner, 0.0

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: dict[str, str] | None = None,
        headers: dict[str, str] | None = None,
        timeout: float = 0,
        warnings: list[str] | None = None,
    ) -> dict[str, Any]:
        if method != "GET":  # the planner only asks by dry runs
            if refused := "; ".join([*refused_metadata(body), *refused_data(body)]):
                raise ApiFailure(refused, HTTPStatus.UNPROCESSABLE_ENTITY)
            return as_stored(body)
        if query:
            return {"metadata": {}, "items": []}
        answer = self._view.answer(path)
        if answer is None:
            raise ApiFailure("not found", HTTPStatus.NOT_FOUND)
        return answer


class _Kubeconfig(Kubeconfig):
    """No kubeconfig of the user's is read, and no variable can lead Helm to a cluster."""

    def __init__(self, server: Server, helm: Helm) -> None:
        environment = helm.runner.environment
        for name in [each for each in environment if each.startswith(("HELM_KUBE", "HELM_DRIVER", "KUBERNETES_"))]:
            del environment[name]
        self._workspace = helm.workspace
        self.namespace = environment.get("HELM_NAMESPACE") or "default"
        self.destination = Destination(None, "the assumed cluster")
        self._path = self._kubectl_path = self._freeze({"server": server.url(Key("none", "none"))}, {})
        environment["KUBECONFIG"] = str(self._path)
