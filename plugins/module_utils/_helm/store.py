"""Reads Helm's records. One request serves a namespace; `helm list` would load every old revision."""

from __future__ import annotations

from collections import defaultdict

from .._base.errors import Failure
from .._base.threads import Memo
from .._kube.api import ApiFailure
from .._kube.cluster import SECRET, Cluster, unless_forbidden
from .._model.manifest import Object, name_of
from .._model.record import History, Key, Record

_RECENT = "owner=helm,status!=superseded"


class Store:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._namespaces: dict[str, dict[str, History]] = {}
        self._histories, self._outlines = Memo(), Memo()
        # By CRD, the releases of this run that have written it, though perhaps not yet the record that says so.
        self.crd_writers: defaultdict[str, set[Key]] = defaultdict(set)

    def in_namespace(self, namespace: str) -> dict[str, History]:
        """Returns all releases of a namespace, by name. Later calls of `history` are served from it."""
        if namespace not in self._namespaces:
            self._namespaces[namespace] = self._load(namespace, _RECENT)
        return self._namespaces[namespace]

    def history(self, key: Key) -> History:
        """Returns the release's history as it was when the run first read it."""

        def load() -> History:
            listed = self._namespaces.get(key.namespace)
            releases = self._load(key.namespace, f"{_RECENT},name={key.name}") if listed is None else listed
            recent = releases.get(key.name, History())
            return recent if recent.latest and recent.latest.is_good else self.reread(key)

        return self._histories(key, load)

    def reread(self, key: Key) -> History:
        return self._load(key.namespace, f"owner=helm,name={key.name}").get(key.name, History())

    def may_read(self, key: Key) -> bool:
        with unless_forbidden():
            self._cluster.select(SECRET, key.namespace, f"{_RECENT},name={key.name}", metadata_only=True)
            return True
        return False

    def whole_histories(self, namespace: str, name: str | None) -> dict[Key, History]:
        """Returns all revisions of the matching releases, from the whole cluster if no namespace is given."""
        return self._load_by_key(namespace, f"owner=helm,name={name}" if name else "owner=helm")

    def outlines(self, namespace: str) -> dict[Key, History]:
        """Returns all revisions of a namespace's releases, without their payloads, as the run first read them."""
        return self._outlines(namespace, lambda: self._load_by_key(namespace, "owner=helm", metadata_only=True))

    def labelled(self, label: str, value: str, namespace: str = "") -> list[Record]:
        """Returns the metadata of the revisions with this label, from the whole cluster if no namespace is given."""
        found = self._cluster.select(SECRET, namespace, f"{_RECENT},{label}={value}", metadata_only=True)
        return [Record(secret) for secret in found]

    def ever_labelled(self, label: str, key: Key) -> list[Record]:
        """Returns the revisions of any status, without payloads, that carry the release's name in that label."""
        return list(map(Record, self._cluster.select(SECRET, key.namespace, f"{label}={key.name}", metadata_only=True)))

    def everywhere(self, namespace: str) -> list[Record]:
        """Returns the records of all installed releases, or of those in `namespace` if we may list no others."""
        selector = f"{_RECENT},status!=uninstalled"
        with unless_forbidden():
            return list(map(Record, self._cluster.select(SECRET, "", selector)))
        return list(map(Record, self._cluster.select(SECRET, namespace, selector)))

    def _load(self, namespace: str, selector: str) -> dict[str, History]:
        return {key.name: history for key, history in self._load_by_key(namespace, selector).items()}

    def _load_by_key(self, namespace: str, selector: str, metadata_only: bool = False) -> dict[Key, History]:
        try:
            secrets = self._cluster.select(SECRET, namespace, selector, metadata_only)
        except ApiFailure as error:
            if error.forbidden:
                advice = "correct namespace" if namespace else "give a namespace"
                raise Failure(f"Helm keeps releases in Secrets, but {error}. Grant that, or {advice}.") from None
            raise
        records: dict[Key, list[Record]] = defaultdict(list)
        for secret in secrets:
            # The metadata lacks the type.
            if secret.get("type") == "helm.sh/release.v1" or (metadata_only and _has_helms_name(secret)):
                records[Record(secret).key].append(Record(secret))
        return {key: History(tuple(sorted(found, key=lambda r: r.revision))) for key, found in records.items()}


def _has_helms_name(secret: Object) -> bool:
    return name_of(secret).startswith("sh.helm.release.v1.")
