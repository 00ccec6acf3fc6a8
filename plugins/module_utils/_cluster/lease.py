"""One run at a time for each release. Helm cannot tell a dead operation from a live one; a Lease can."""

from __future__ import annotations

import os
import socket
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from .._errors import Failure
from .._helm.manifest import Object
from .._system.workbench import Workbench
from .api import ApiFailure
from .clock import seconds_at, timestamp_of
from .cluster import Cluster, Kind

LEASE = Kind("coordination.k8s.io/v1", "Lease", "leases", True)
# A holder that cannot renew stops Helm after _GIVE_UP + _REQUEST + _RENEW at most, well before others may take over.
_DURATION, _GIVE_UP, _REQUEST, _RENEW = 30, 18, 4, 3
_POLL = 0.5


@contextmanager
def locked(
    cluster: Cluster, bench: Workbench, namespace: str, release: str, timeout: float, dead_runs: Collection[str]
) -> Iterator[bool]:
    """Gives False if the user may not use Leases, and the work goes on unlocked."""
    lease = _Lease(cluster, bench, namespace, release)
    try:
        lease.acquire(timeout, dead_runs)
    except ApiFailure as error:
        if not error.forbidden or "terminated" in str(error):
            raise
        bench.warn(
            f'Releases in "{namespace}" are changed without a lock, so an interrupted run needs take_over_after. '
            "Allow get, create, update and delete on leases.coordination.k8s.io there."
        )
    if not lease.held:
        yield False
        return
    done = threading.Event()
    keeper = threading.Thread(target=lease.keep, args=[done], daemon=True)
    keeper.start()
    try:
        yield True
    finally:
        done.set()
        keeper.join()
        lease.release()


class _Lease:
    def __init__(self, cluster: Cluster, bench: Workbench, namespace: str, release: str) -> None:
        self._cluster, self._bench, self._namespace, self._release = cluster, bench, namespace, release
        self._name = f"chartlayers-{release}"
        self._identity = f"process {os.getpid()} on {socket.gethostname()}, run {bench.workspace.run_id}"
        self._renewed = 0.0
        self.held: Object | None = None

    def acquire(self, timeout: float, dead_runs: Collection[str]) -> None:
        deadline, renewals = time.monotonic() + timeout, set()
        while True:
            current = self._cluster.get(LEASE, self._namespace, self._name)
            spec = current.get("spec", {}) if current else {}
            holder = spec.get("holderIdentity") or ""
            expiry = seconds_at(spec.get("renewTime") or timestamp_of(0)) + spec.get("leaseDurationSeconds", 0)
            if not holder or holder.rpartition(" ")[2] in dead_runs or expiry < self._cluster.api.now():
                if self._write(current, timestamp_of(self._cluster.api.now())):
                    return
            else:
                renewals.add(spec["renewTime"])
            # A holder that has not renewed may be dead. Its Lease runs out soon, so see that through.
            if time.monotonic() > deadline and len(renewals) > 1:
                raise Failure(
                    f"Another run is working on it: {holder}, since {spec.get('acquireTime')}. "
                    f"Waited {timeout:g} s. Run again when it has ended, or raise timeout."
                )
            self._bench.runner.pause(_POLL)

    def _write(self, current: Object | None, since: str) -> bool:
        """False if someone else wrote first."""
        started = time.monotonic()
        spec = {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": _DURATION,
            "acquireTime": since,
            "renewTime": timestamp_of(self._cluster.api.now()),
        }
        metadata = current["metadata"] if current else {"name": self._name}
        body = {"apiVersion": LEASE.api_version, "kind": LEASE.name, "metadata": metadata, "spec": spec}
        method, path = ("PUT", self._path) if current else ("POST", LEASE.path(self._namespace))
        try:
            self.held = self._cluster.api.request(method, path, body, timeout=_REQUEST)
        except ApiFailure as error:
            if error.conflict:
                return False
            raise
        self._renewed = started
        return True

    @property
    def _path(self) -> str:
        return LEASE.path(self._namespace, self._name)

    def keep(self, done: threading.Event) -> None:
        while self.held and not done.wait(_RENEW):
            lost = False
            with suppress(ApiFailure):
                if not self._write(self.held, self.held["spec"]["acquireTime"]):
                    # Our own last write may have arrived although its answer did not.
                    self.held = self._cluster.api.request("GET", self._path, timeout=_REQUEST)
                    lost = self.held["spec"].get("holderIdentity") != self._identity
            if lost or time.monotonic() - self._renewed > _GIVE_UP:
                self.held = None
                self._bench.runner.stop(
                    f'Helm was stopped, because the lock on release "{self._release}" could not be renewed. '
                    "Check that the cluster is up, and run again."
                )

    def release(self) -> None:
        if self.held:
            options = {"preconditions": {key: self.held["metadata"][key] for key in ("uid", "resourceVersion")}}
            with suppress(ApiFailure):  # then it runs out by itself
                self._cluster.api.request("DELETE", self._path, options, timeout=_REQUEST)
