"""Writes the release's CRDs, and waits until the cluster serves them."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Sequence

from ..._base.errors import Failure
from ..._change.changes import Deploy
from ..._crds.update import CrdUpdate, served_by
from ..._health.waiting import meets, wait_until
from ..._kube.cluster import CRD, Cluster
from ..._kube.writer import ClusterWriter
from ..._model.manifest import Object, is_crd, is_terminating, name_of
from ..context import Run

_WRITING: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


class CrdWriter(CrdUpdate):
    """This makes the update that its base class tries by dry runs."""

    def __init__(self, change: Deploy, run: Run) -> None:
        super().__init__(change.release, change.history, run.cluster, run.store, run.warn)
        self._change = change
        self._writer = ClusterWriter(run.cluster)  # it also sends CRDs that do not change

    def write(self) -> bool:
        """Says whether any CRD was new."""
        self.run(self._change.rendered.crds)
        # Those that were planned may just have been made by a release that runs beside this one.
        changes = [*self.changes, *self._change.crd_changes]
        _await_established([each.after for each in changes], self._release.policy.helm.timeout, self._cluster)
        return any(each.before is None for each in changes)

    def _update(self, item: Object, namespace: str) -> None:
        kind, name = self._cluster.kind_of(item), name_of(item)
        if kind is None:
            raise Failure(f"crds/ holds {item.get('kind')} {name}, whose kind is unknown. Move it to templates/.")
        self._store.crd_writers[name].add(self._release.key)
        with _WRITING[name]:  # side by side, the releases of one run would only conflict
            self._update_with_retries(item, kind, namespace)

    def _update_once(self, item: Object, namespace: str, live: Object | None) -> None:
        def obstacle() -> str | None:
            nonlocal live
            live = live and self._cluster.reread(live)
            going = live and is_terminating(live)
            return f"{item['kind']} {name_of(item)} is still being deleted, with all its resources" if going else None

        if live and is_terminating(live):
            wait_until(obstacle, self._release.policy.helm.timeout, self._cluster)
        super()._update_once(item, namespace, live)

    def _send(self, body: Object, live: Object | None) -> Object:
        stored = self._writer.replace(body) if live else self._writer.create(body)
        self._writer.mark_as_applied(stored)
        return stored


def _await_established(items: Sequence[Object], timeout: float, cluster: Cluster) -> None:
    """Helm finds kinds through discovery, which lags behind the condition."""
    waiting = [item for item in items if is_crd(item)]

    def obstacle() -> str | None:
        cluster.rediscover()
        while waiting:
            live = cluster.get(CRD, "", name_of(waiting[-1])) or {}
            if not meets(live, "Established") or not all(cluster.serves(*kind) for kind in served_by(live)):
                return f"CustomResourceDefinition {name_of(waiting[-1])} is not Established"
            waiting.pop()
        return None

    if waiting:
        wait_until(obstacle, timeout, cluster)
