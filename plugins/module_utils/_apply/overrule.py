"""Keeps Helm's own wait from deciding. If it insists on what we call ready, we finish the revision in Helm's place."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from .._base.errors import Failure
from .._base.process import Meanwhile
from .._health.readiness import wait_until_ready
from .._helm.client import HelmFailure
from .._helm.debug_log import awaits_objects, has_waited
from .._model.record import Record
from .context import Tools
from .post_hooks import run_hooks

_LAG = 5  # seconds that Helm may go on waiting for a release that we call ready; Helm 3 looks every two


class _Overruled(Exception):
    """Stops a Helm that has nothing left to apply."""


@contextmanager
def overruling_helm(
    operation: str, description: str, watch: Sequence[Meanwhile], tools: Tools, fail_fast: bool = True
) -> Iterator[list[Meanwhile]]:
    """Helm runs within the block, to install, upgrade or rollback. `description` is what it says of a success."""
    options = tools.monitor.policy.helm
    if not options.wait or "--wait=hookOnly" in options.extra_args:
        yield []
        return
    helm, started, spent = _HelmsWait(operation, tools), time.monotonic(), 0.0
    try:
        yield [helm.stop_if_lagging]
        return
    except _Overruled:
        pass
    except HelmFailure:  # its time ran out, or it took an object for failed
        if not helm.is_last_step():
            raise
        spent = time.monotonic() - started
    record = helm.own_record()
    wait_until_ready(record, True, tools.monitor, lambda _: None, fail_fast, spent)  # the gate that follows warns
    if not options.disable_hooks:
        run_hooks(record, f"post-{operation}", watch, tools)
    helm.own_record()  # the Lease does not hold off Helm by hand, and the hooks may have taken minutes
    tools.revisions.complete(description, () if options.disable_hooks else (f"pre-{operation}", f"post-{operation}"))


class _HelmsWait:
    def __init__(self, operation: str, tools: Tools) -> None:
        self._event, self._tools, self._revision = f"pre-{operation}", tools, tools.revisions.history.next_revision
        self._record: Record | None = None
        self._agreed_at = time.monotonic()

    def stop_if_lagging(self) -> None:
        if self._tools.monitor.awaited or not self.is_last_step():
            self._agreed_at = time.monotonic()
        elif time.monotonic() - self._agreed_at >= _LAG:
            raise _Overruled

    def own_record(self) -> Record:
        """Fails unless Helm's revision is still the latest, since no other may be finished in its name."""
        latest = self._tools.revisions.reread().current
        if not latest or latest.revision != self._revision or latest.status == "uninstalling":
            raise Failure(f"Someone changed the release before revision {self._revision} was finished. Run again.")
        return latest

    def is_last_step(self) -> bool:
        """Says whether Helm has reached its wait for the objects, and has not gone beyond it."""
        log = bytes(self._tools.commands.log)
        if self._record is None and has_waited(log):
            with suppress(Failure):  # an outage leaves Helm to itself
                self._record = self._tools.revisions.reread().find(self._revision)
        if self._record is None:
            return False
        hooks = () if self._tools.monitor.policy.helm.disable_hooks else self._record.payload.get("hooks") or ()
        return awaits_objects(log, sum((hook.get("events") or []).count(self._event) for hook in hooks))
