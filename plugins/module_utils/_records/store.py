"""Reads and writes Helm's records. One request serves a namespace; `helm list` would load every old revision."""

from __future__ import annotations

from collections import defaultdict

from .._cluster.api import ApiFailure
from .._cluster.cluster import SECRET, Cluster
from .._errors import Failure
from .._system.workbench import Memo
from .record import History, Key, Record

_RECENT = "owner=helm,status!=superseded"


class Store:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._namespaces: dict[str, dict[str, History]] = {}
        self._histories = Memo()

    def survey(self, namespace: str) -> dict[str, History]:
        """All releases of a namespace, by name. Later calls of `history` are served from it."""
        if namespace not in self._namespaces:
            self._namespaces[namespace] = self._load(namespace, _RECENT)
        return self._namespaces[namespace]

    def history(self, key: Key) -> History:
        """As it was when the run first looked."""

        def load() -> History:
            surveyed = self._namespaces.get(key.namespace)
            releases = self._load(key.namespace, f"{_RECENT},name={key.name}") if surveyed is None else surveyed
            recent = releases.get(key.name, History())
            return recent if recent.position[1] in ("deployed", None) else self.reread(key)

        return self._histories(key, load)

    def reread(self, key: Key) -> History:
        return self._load(key.namespace, f"owner=helm,name={key.name}").get(key.name, History())

    def labelled(self, label: str, value: str, namespace: str = "") -> list[Record]:
        """Without payloads. With no namespace, from the whole cluster."""
        found = self._cluster.select(SECRET, namespace, f"{_RECENT},{label}={value}", metadata_only=True)
        return [Record(secret) for secret in found]

    def save(self, record: Record) -> Record:
        stored = "resourceVersion" in record.secret["metadata"]
        return Record(self._cluster.replace(record.secret) if stored else self._cluster.create(record.secret))

    def label(self, record: Record, labels: dict[str, str]) -> None:
        if not labels.items() <= record.labels.items():
            self.save(record.edited(labels))

    def _load(self, namespace: str, selector: str) -> dict[str, History]:
        try:
            secrets = self._cluster.select(SECRET, namespace, selector)
        except ApiFailure as error:
            if error.forbidden:
                raise Failure(
                    f"Helm keeps releases in Secrets, but {error}. Grant that, or correct namespace."
                ) from None
            raise
        records: dict[str, list[Record]] = defaultdict(list)
        for secret in secrets:
            if secret.get("type") == "helm.sh/release.v1":
                records[secret["metadata"]["labels"]["name"]].append(Record(secret))
        return {name: History(tuple(sorted(found, key=lambda r: r.revision))) for name, found in records.items()}
