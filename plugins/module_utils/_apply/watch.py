"""Follows a revision while Helm works on it. It shows what Helm waits for, saves hooks' logs, and may stop Helm."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from .._helm.client import HelmFailure
from .._kube.api import ApiFailure
from .._kube.cluster import SECRET
from .._kube.diagnosis import read_log, signature
from .._kube.rollout import Unready, unfinished_hooks, unready_objects
from .._model.health import Health, has_health
from .._model.manifest import Document, Object, dig, is_terminating, objects_of
from .._model.patience import Patience
from .._model.record import Record, secret_name
from .operation import Operation
from .readiness import NotReady, give_up, timed_out

_TIMEOUT = re.compile("context deadline exceeded|timed out waiting|would exceed context deadline")
# Helm may not have reached an object that still looks as it did, and the change may be the very fix.
_UNTOUCHED_GRACE = 20


@contextmanager
def watching(operation: Operation, revision: int, expected: Sequence[Document], stops: bool = True) -> Iterator[None]:
    """`expected` is what the revision should hold. Helm's record has the last word, since names may be random."""
    hooks = objects_of(each for each in expected if each.hooks)
    if not (operation.policy.helm.wait or any(each.get("kind") in ("Job", "Pod") for each in hooks)):
        yield
        return
    watcher = _Watcher(operation, revision, objects_of(each for each in expected if not each.hooks), stops)
    operation.commands.meanwhile = watcher.look
    try:
        yield
    except HelmFailure as error:
        if watcher.unready and _TIMEOUT.search(str(error)):
            operation.blamed = watcher.unready[0].ref
            raise timed_out(watcher.unready, operation.policy) from None
        raise
    except NotReady as error:
        operation.rejected, operation.blamed = True, error.ref
        raise
    finally:
        operation.commands.meanwhile = None


class _Watcher:
    def __init__(self, operation: Operation, revision: int, expected: list[Object], stops: bool) -> None:
        self._operation, self._revision, self._stops = operation, revision, stops
        self._record: Record | None = None
        self._since = self._last_hook = operation.cluster.api.now() // 1
        self._patience = Patience(self._since, operation.policy.fail_fast_after)
        self._saved: set[tuple[object, ...]] = set()
        self._waits = operation.policy.helm.wait and bool(expected)
        pairs = operation.cluster.identify(expected if self._waits else (), operation.key.namespace)
        live = operation.cluster.live(pair for pair in pairs if has_health(pair[0]))
        self._before = {ref: _definition(item) for ref, item in live.items()}
        self.unready: list[Unready] = []

    def look(self) -> None:
        with suppress(ApiFailure):  # an outage is Helm's to report
            self._record = self._record or self._read_record()
            if self._record:
                self._judge(self._record)

    def _read_record(self) -> Record | None:
        key = self._operation.key
        secret = self._operation.cluster.get(SECRET, key.namespace, secret_name(key, self._revision))
        return Record(secret) if secret else None

    def _judge(self, record: Record) -> None:
        operation, mirror, now = self._operation, self._operation.run.mirror, self._operation.cluster.api.now()
        hooks = mirror.cluster.identify(objects_of(record.hooks), operation.key.namespace)
        self.unready = unfinished_hooks(hooks, self._since, mirror)
        if self.unready:
            self._last_hook = now
            self._save_logs()
            # A hook that has failed is left to Helm, which has its delete policy to carry out.
            judged = [each._replace(health=Health()) for each in self.unready if not each.health.hopeless]
        elif self._waits:
            pairs = mirror.cluster.identify(objects_of(record.manifest), operation.key.namespace)
            live = {ref: x for ref, x in mirror.live(p for p in pairs if has_health(p[0])).items() if x}
            self.unready = unready_objects(pairs, live, operation.policy.drift_ignore, mirror)
            patient = now - self._last_hook < _UNTOUCHED_GRACE
            judged = [x for x in self.unready if not patient or _definition(x.live) != self._before.get(x.ref)]
        else:
            judged = []
        operation.show(self.unready)
        for each in judged if self._stops else ():
            if self._patience.is_exhausted(each.health, each.troubles, now):
                raise give_up(next(x for x in self.unready if x.ref == each.ref))

    def _save_logs(self) -> None:
        """The log of a hook that fails may be deleted a moment later."""
        for hook in self.unready:
            for trouble in (x for x in hook.troubles if x.exit or (x.container and is_terminating(x.pod))):
                attempt = (trouble.pod["metadata"]["uid"], trouble.container, dig(trouble.exit, "containerID"))
                if attempt not in self._saved and (log := read_log(trouble, self._operation.cluster)):
                    self._saved.add(attempt)
                    if trouble.exit or signature(hook, trouble) not in self._operation.logs:
                        self._operation.logs[signature(hook, trouble)] = log


def _definition(item: Object | None) -> object:
    """An autoscaler's change of the replicas is not Helm's."""
    return item and (item["metadata"]["uid"], dig(item, "spec", "template") or item.get("spec"))
