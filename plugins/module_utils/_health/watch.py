"""Follows a revision while Helm works on it. It shows what Helm waits for, saves hooks' logs, and may stop Helm."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .._base.errors import Failure, Warn, as_failure
from .._base.process import Meanwhile
from .._helm.client import HelmFailure
from .._kube.cluster import SECRET
from .._model.drift_rules import REPLICAS
from .._model.fields import differing
from .._model.manifest import Document, Object, dig, is_terminating, objects_of
from .._model.record import Record, secret_name
from .conditions import Health
from .diagnosis import read_log, signature
from .monitor import Monitor
from .patience import Patience
from .readiness import GRACE, give_up, timed_out
from .rollout import Unready, unfinished_hooks, unready_objects
from .rules import has_health

_TIMEOUT = re.compile("context deadline exceeded|timed out waiting|would exceed context deadline")


@contextmanager
def watching(
    monitor: Monitor, revision: int, expected: Sequence[Document], warn: Warn, stops: bool = True
) -> Iterator[list[Meanwhile]]:
    """Yields what is to be called while Helm runs. `expected` is what the revision should hold.

    Helm's record has the last word on that, since names may be random.
    """
    hooks = objects_of(each for each in expected if each.hooks)
    objects = objects_of(each for each in expected if not each.hooks)
    monitor.remember(objects)
    if not (monitor.policy.helm.wait or any(each.get("kind") in ("Job", "Pod") for each in hooks)):
        yield []
        return
    watcher = _Watcher(monitor, revision, objects, stops, warn)
    started = time.monotonic()
    try:
        yield [watcher.look]
    except HelmFailure as error:
        is_late = time.monotonic() - started >= monitor.policy.helm.timeout  # a webhook times out in the same words
        if watcher.unready and is_late and _TIMEOUT.search(str(error)) and "webhook" not in str(error):
            raise timed_out(watcher.unready, monitor.policy) from None
        raise


class _Watcher:
    def __init__(self, monitor: Monitor, revision: int, expected: list[Object], stops: bool, warn: Warn) -> None:
        self._monitor, self._revision, self._stops, self._warn = monitor, revision, stops, warn
        self._record: Record | None = None
        self._since = self._last_busy = monitor.cluster.api.now() // 1
        self._patience = Patience(self._since, monitor.policy.fail_fast_after)
        self._saved: set[tuple[object, ...]] = set()
        self._waits = monitor.policy.helm.wait and bool(expected)
        self.unready: list[Unready] = []

    def look(self) -> None:
        """Only a verdict may stop Helm. An outage must not, and nor must a status that we cannot read."""
        lost = None
        try:
            if self._record:
                lost = self._judge(self._record)
            else:
                self._record, self._last_busy = self._read_record(), self._monitor.cluster.api.now()
        except Failure:
            return
        except Exception as error:
            self._warn(f"Release {self._monitor.key} could not be watched. {as_failure(error)}")
        if lost and self._stops:
            raise give_up(lost)

    def _read_record(self) -> Record | None:
        key = self._monitor.key
        secret = self._monitor.cluster.get(SECRET, key.namespace, secret_name(key, self._revision))
        return Record(secret) if secret else None

    def _judge(self, record: Record) -> Unready | None:
        """Returns the object for whose sake the revision is to be given up."""
        monitor, mirror, now = self._monitor, self._monitor.mirror, self._monitor.cluster.api.now()
        hooks = mirror.cluster.identify(objects_of(record.hooks), monitor.key.namespace)
        self.unready = unfinished_hooks(hooks, self._since, mirror)
        if self.unready:
            self._last_busy = now
            self._save_logs()
            # A hook that has failed is left to Helm, which has its delete policy to carry out.
            judged = [each._replace(health=Health()) for each in self.unready if not each.health.hopeless]
        elif self._waits:
            pairs = mirror.cluster.identify(objects_of(record.manifest), monitor.key.namespace)
            pairs = [pair for pair in pairs if has_health(pair[0]) and not monitor.ignores(pair[0])]
            live = {ref: item for ref, item in mirror.live(pairs).items() if item}
            self.unready = [x for x in unready_objects(pairs, live, monitor.policy.drift_ignore, mirror) if x.holds]
            wanted, may_judge_all = dict(pairs), now - self._last_busy >= GRACE
            judged = [
                x
                for x in self.unready
                if not monitor.is_untouched(x) or (may_judge_all and _is_applied(wanted[x.ref], x))
                if not monitor.is_silent(x.ref, x.live)
            ]
        else:
            judged = []
        monitor.show(self.unready)
        lost = {each.ref for each in judged if self._patience.is_exhausted(each.health, each.troubles, now)}
        return next((each for each in self.unready if each.ref in lost), None)

    def _save_logs(self) -> None:
        """The log of a hook that fails may be deleted a moment later."""
        for hook in self.unready:
            for trouble in (x for x in hook.troubles if x.exit or (x.container and is_terminating(x.pod))):
                attempt = (trouble.pod["metadata"]["uid"], trouble.container, dig(trouble.exit, "containerID"))
                if attempt not in self._saved and (log := read_log(trouble, self._monitor.cluster)):
                    self._saved.add(attempt)
                    if trouble.exit or signature(hook, trouble) not in self._monitor.logs:
                        self._monitor.logs[signature(hook, trouble)] = log


def _is_applied(wanted: Object, unready: Unready) -> bool:
    """Helm may not have reached an object that still looks as it did, and the change may be the very fix."""
    return not any(field[0] == "spec" and field != REPLICAS for field in differing(wanted, unready.live or {}))
