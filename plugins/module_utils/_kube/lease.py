"""One run at a time for each release. Helm cannot tell a dead operation from a live one; a Lease can."""

from __future__ import annotations

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from .._base.errors import Failure, Warn
from .._base.process import ProcessGroup
from .._model.clock import timestamp_of
from .._model.manifest import Object
from .._model.record import Key
from .api import Api, ApiFailure
from .holders import LEASE, expiry_of, lease_name, run_of


class Timing(NamedTuple):
    """All times are in seconds."""

    duration: int = 30  # after the last renewal, others may take over
    give_up: float = 20  # after the last renewal, the holder stops Helm
    request: float = 10
    renew: float = 3
    poll: float = 0.5


@contextmanager
def locked(
    api: Api,
    key: Key,
    timeout: float,
    warn: Warn,
    timing: Timing = Timing(),  # noqa: B008
) -> Iterator[bool]:
    """The block gets False if the user may not use Leases, and the work goes on unlocked.

    Once the Lease is lost, the calling thread's Helm is killed, and its waits and its writes to the cluster fail.
    """
    lease = _Lease(api, *key, timing)
    try:
        lease.acquire(timeout)
    except ApiFailure as error:
        if not error.forbidden or _namespace_is_gone(error):
            raise
        warn(
            f'Releases in "{key.namespace}" are changed without a Lease, so an interrupted run needs take_over_after. '
            "Allow get, create, update and delete on leases.coordination.k8s.io there."
        )
    if not lease.held:
        with api.runner.scope():  # so that this release's Helm can be stopped alone
            yield False
        return
    with lease.kept():
        yield True


def _namespace_is_gone(error: ApiFailure) -> bool:
    return error.not_found or (error.forbidden and "being terminated" in str(error))


class _Lease:
    def __init__(self, api: Api, namespace: str, release: str, timing: Timing) -> None:
        self._api, self._namespace, self._release = api, namespace, release
        self._name, self._timing = lease_name(release), timing
        self._path = LEASE.path(namespace, self._name)
        self._identity = f"process {os.getpid()} on {socket.gethostname()}, run {api.runner.workspace.run_id}"
        self._deadline, self._lost = 0.0, False
        self._ended = threading.Event()
        self.held: Object | None = None

    def acquire(self, timeout: float) -> None:
        deadline, renewals = time.monotonic() + timeout, set()
        dead_runs = self._api.runner.workspace.dead_runs
        while True:
            current = self._read()
            spec = current.get("spec", {}) if current else {}
            holder = spec.get("holderIdentity") or ""
            if holder in ("", self._identity) or run_of(spec) in dead_runs or expiry_of(spec) < self._api.now():
                if self._write(current, timestamp_of(self._api.now())):
                    return
            else:
                renewals.add(spec["renewTime"])
            # A holder that has not renewed may be dead. Its Lease runs out soon, so see that through.
            if time.monotonic() > deadline and len(renewals) > 1:
                raise Failure(
                    f"Another run is working on it: {holder}, since {spec.get('acquireTime')}. "
                    f"Waited {timeout:g} s. Run again when it has ended, or raise timeout."
                )
            self._api.runner.pause(self._timing.poll)

    @contextmanager
    def kept(self) -> Iterator[None]:
        """One thread renews the Lease. Another, which sends no request, watches the deadline."""
        renewer = threading.Thread(target=self._keep_renewing, daemon=True)
        renewer.start()
        try:
            with self._api.runner.scope() as scope:
                threading.Thread(target=self._watch, args=[scope], daemon=True).start()
                yield
        finally:
            self._ended.set()
            if not self._lost:
                renewer.join(self._timing.request)
                with suppress(Failure):  # then it runs out by itself
                    self._delete()

    def _watch(self, scope: ProcessGroup) -> None:
        while not (self._lost or self._ended.wait(self._deadline - time.monotonic())):
            if time.monotonic() >= self._deadline:
                self._lose()
        if self._lost:
            scope.cancel(
                f'The work on release "{self._release}" was stopped, because its Lease could not be renewed. '
                "Check that the cluster is up, and run again."
            )

    def _lose(self) -> None:
        self._lost = True
        self._ended.set()

    def _keep_renewing(self) -> None:
        while self.held and not self._ended.wait(self._timing.renew):
            with suppress(Failure):
                self._renew(self.held)

    def _renew(self, held: Object) -> None:
        started, since = time.monotonic(), held["spec"]["acquireTime"]
        try:
            if self._write(held, since):
                return
            # Our own last write may have arrived although its answer did not, or the Lease was deleted.
            current = self._read()
            if current and not self._is_ours(current):
                self._lose()
            elif not self._ended.is_set():
                self._write(current, since)
        except ApiFailure as error:
            # An uninstall can take the namespace with it. Nobody else can hold a Lease there either.
            if _namespace_is_gone(error):
                self._deadline = started + self._timing.give_up

    def _is_ours(self, lease: Object) -> bool:
        return bool(lease.get("spec", {}).get("holderIdentity") == self._identity)

    def _read(self) -> Object | None:
        return self._api.find(self._path, self._timing.give_up)

    def _write(self, current: Object | None, since: str) -> bool:
        """The result is False if someone else wrote first."""
        started = time.monotonic()
        spec = {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": self._timing.duration,
            "acquireTime": since,
            "renewTime": timestamp_of(self._api.now()),
        }
        metadata = current["metadata"] if current else {"name": self._name}
        body = {"apiVersion": LEASE.api_version, "kind": LEASE.name, "metadata": metadata, "spec": spec}
        method, path = ("PUT", self._path) if current else ("POST", LEASE.path(self._namespace))
        try:
            self.held = self._api.request(method, path, body, timeout=self._timing.request)
        except ApiFailure as error:
            if error.conflict:
                return False
            raise
        self._deadline = started + self._timing.give_up
        return True

    def _delete(self) -> None:
        """The Lease is read first, because a renewal whose answer was lost has changed its resourceVersion."""
        current = self._read()
        if current and self._is_ours(current):
            options = {"preconditions": {key: current["metadata"][key] for key in ("uid", "resourceVersion")}}
            self._api.request("DELETE", self._path, options, timeout=self._timing.request)
