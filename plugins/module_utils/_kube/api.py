"""Requests to the API server, through one `kubectl proxy` on a socket in the run's private folder.

kubectl does the authentication, plugins included, and a request costs milliseconds instead of a process.
"""

from __future__ import annotations

import json
import math
import os
import re
import socket
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from .._base.errors import Failure
from .._base.process import PRIVATE_FOLDERS, ProcessGroup, Runner
from .._base.text import MISREAD_AS_YAML
from .._base.threads import Memo
from .._base.workspace import Workspace
from .kubeconfig import Kubeconfig

_SOCKET = "api"
_LONGEST_SOCKET_PATH = 103  # on macOS; Linux allows 107
_TIMEOUT = 120
_RETRIES = 10  # as in client-go
_BACKOFF = (0.25, 0.5, 1, 2, 4)  # when the server names no time
_ELECTION = ("etcdserver: leader changed", "raft proposal dropped")  # Helm retries these two
_BROKEN = re.compile("EOF|connection reset|connection lost|GOAWAY|closed network connection|closed idle connection")


class ApiFailure(Failure):
    """The server refused a request. `status` is 0 if it gave no answer."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status

    @property
    def retryable(self) -> bool:
        """The same request may well succeed later."""
        return not self.status or self.status >= HTTPStatus.INTERNAL_SERVER_ERROR

    @property
    def forbidden(self) -> bool:
        return self.status == HTTPStatus.FORBIDDEN

    @property
    def conflict(self) -> bool:
        return self.status == HTTPStatus.CONFLICT

    @property
    def unprocessable(self) -> bool:
        return self.status == HTTPStatus.UNPROCESSABLE_ENTITY

    @property
    def not_found(self) -> bool:
        return self.status == HTTPStatus.NOT_FOUND


class _Answer(NamedTuple):
    status: int  # 0 if the connection failed, and `body` then says how
    body: bytes
    retry_after: str = ""
    warnings: tuple[str, ...] = ()

    @property
    def from_server(self) -> bool:
        """The API server answers in JSON, unlike kubectl and the load balancers on the way."""
        return self.body.startswith(b"{")

    @property
    def message(self) -> str:
        with suppress(ValueError, KeyError, TypeError):
            return str(json.loads(self.body)["message"])
        return self.body.decode(errors="replace").strip()[:400]

    def retry_delay(self, retries: int, writes: bool) -> float:
        """The request may be sent again after that many seconds, which are infinite if it may not."""
        throttled = self.status == HTTPStatus.TOO_MANY_REQUESTS
        failed = not self.status or self.status >= HTTPStatus.INTERNAL_SERVER_ERROR
        if (throttled or failed) and self.retry_after.isdecimal():
            return int(self.retry_after) if retries < _RETRIES else math.inf
        election = failed and self.message.endswith(_ELECTION)
        broken = failed and not writes and not self.from_server and _BROKEN.search(self.message)
        return _BACKOFF[retries] if (throttled or election or broken) and retries < len(_BACKOFF) else math.inf


class Api:
    def __init__(self, kubeconfig: Kubeconfig, runner: Runner) -> None:
        self._kubeconfig, self.runner = kubeconfig, runner
        self._once = Memo()
        # Its own group: when Helm is stopped, we still need the cluster to unlock the release.
        self._processes = ProcessGroup(runner.workspace.lock)
        self._clock_offset = 0.0
        self._short_folder = None
        if len(os.fsencode(runner.workspace.root / _SOCKET)) > _LONGEST_SOCKET_PATH:
            self._short_folder = Workspace("chartlayers-socket-", "/tmp")
            self._short_folder.sweep()
        self._socket = str((self._short_folder or runner.workspace).root / _SOCKET)
        argv = [kubeconfig.kubectl, *kubeconfig.kubectl_flags, "proxy", "--append-server-path", "-u", self._socket]
        # The proxy keeps no cache, and a credential plugin keeps its login in the user's own folders.
        environment = {name: value for name, value in runner.environment.items() if name not in PRIVATE_FOLDERS}
        environment.update((name, os.environ[name]) for name in PRIVATE_FOLDERS if name in os.environ)
        self._proxy = self._processes.start(argv, environment)
        self._log: deque[bytes] = deque(maxlen=10)
        self._logger = threading.Thread(target=self._log.extend, args=[self._proxy.stderr], daemon=True)
        self._logger.start()

    def close(self) -> None:
        self._processes.stop("The run has ended.")
        self._proxy.wait()
        self._kubeconfig.close()
        if self._short_folder:
            self._short_folder.close()

    def now(self) -> float:
        """Returns the server's clock, to a second. Runs on different machines compare times by it alone."""
        return time.monotonic() + self._clock_offset

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: dict[str, str] | None = None,
        headers: dict[str, str] | None = None,
        timeout: float = _TIMEOUT,
        warnings: list[str] | None = None,
    ) -> dict[str, Any]:
        """The request is retried as client-go and Helm would retry it. `timeout` covers all attempts.

        The server's warnings are added to `warnings`. They may quote values.
        """
        self._once("started", self._await_proxy)
        url = f"{path}?{urlencode(query)}" if query else path
        content = None if body is None else _encoded(body)
        headers = {"Accept": "application/json", "Content-Type": "application/json", **(headers or {})}
        writes = method != "GET" and "dryRun" not in (query or {})
        deadline, retries = time.monotonic() + timeout, 0
        while True:
            if writes:
                self.runner.fail_if_cancelled()
            answer = self._exchange(method, url, content, headers, _left(deadline))
            self._kubeconfig.save_login()
            delay = answer.retry_delay(retries, writes)
            if time.monotonic() + delay >= deadline:
                break
            self.runner.pause(delay)
            retries += 1
        if warnings is not None:
            warnings += answer.warnings
        if retries and writes and answer.status == HTTPStatus.CONFLICT and method in ("POST", "PUT"):
            own = path if method == "PUT" else f"{path}/{quote(body['metadata'].get('name', ''), safe='')}"
            if stored := self._already_stored(own, body, query or {}, deadline):
                return stored
        if answer.from_server and HTTPStatus.OK <= answer.status < HTTPStatus.MULTIPLE_CHOICES:
            result: dict[str, Any] = json.loads(answer.body)
            return result
        raise self._refusal(answer)

    def find(self, path: str, timeout: float = _TIMEOUT) -> dict[str, Any] | None:
        try:
            return self.request("GET", path, timeout=timeout)
        except ApiFailure as error:
            if error.not_found:
                return None
            raise

    def read_bytes(self, path: str, query: Mapping[str, object]) -> bytes:
        """Returns an answer that is not JSON, such as a log. It is asked for once."""
        with self._reading(path, query, {}, timeout=10) as response:
            return response.read()

    def stream(self, path: str, query: Mapping[str, object], headers: dict[str, str], timeout: float) -> Iterator[Any]:
        """Yields the events of a watch as they come."""
        with self._reading(path, query, headers, timeout) as response:
            yield from map(json.loads, response)

    @contextmanager
    def _reading(
        self, path: str, query: Mapping[str, object], headers: dict[str, str], timeout: float
    ) -> Iterator[HTTPResponse]:
        try:
            with self._connect(timeout) as connection:
                connection.request("GET", f"{path}?{urlencode(query)}", headers=headers)
                response = connection.getresponse()
                if response.status != HTTPStatus.OK:
                    raise self._refusal(_Answer(response.status, response.read()))
                yield response
        except (HTTPException, OSError, ValueError):
            raise self._refusal(_Answer(0, b"connection lost")) from None

    @contextmanager
    def _connect(self, timeout: float) -> Iterator[HTTPConnection]:
        with closing(HTTPConnection("localhost")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(timeout)
            connection.sock.connect(self._socket)
            yield connection

    def _already_stored(self, path: str, body: Any, query: dict[str, str], deadline: float) -> dict[str, Any] | None:
        """A retry conflicts with its own first attempt if that arrived. Writing `body` then changes nothing."""
        with suppress(ApiFailure):
            live = self.request("GET", path, timeout=_left(deadline))
            metadata = {**body["metadata"], "resourceVersion": live["metadata"]["resourceVersion"]}
            trial = {**query, "dryRun": "All"}
            again = self.request("PUT", path, {**body, "metadata": metadata}, trial, timeout=_left(deadline))
            again["metadata"]["managedFields"] = live["metadata"].setdefault("managedFields", [])
            return live if again == live else None
        return None

    def _await_proxy(self) -> None:
        if not (self._proxy.stdout and self._proxy.stdout.readline()):
            self._logger.join()
            raise ApiFailure(f"kubectl cannot use the kubeconfig: {self._logged()}. Check kubeconfig and context.")

    def _logged(self) -> str:
        lines = [line for line in self._log.copy() if b"proxying request: " not in line]
        return b"".join(dict.fromkeys(lines)).decode(errors="replace").strip()

    def _exchange(
        self, method: str, url: str, content: bytes | None, headers: dict[str, str], timeout: float
    ) -> _Answer:
        try:
            with self._connect(timeout) as connection:
                connection.request(method, url, content, headers)
                response = connection.getresponse()
                answer = _Answer(
                    response.status, response.read(), response.getheader("Retry-After", ""), _warnings(response)
                )
        except (HTTPException, ConnectionResetError):  # kubectl hangs up when the server does so within an answer
            return _Answer(0, b"connection lost")
        except OSError as error:
            return _Answer(0, str(error).encode())
        date = response.getheader("Date")
        if date and answer.from_server:
            # A slow answer carries an old date, so the latest reading is not always the best.
            offset = parsedate_to_datetime(date).timestamp() - time.monotonic()
            self._clock_offset = max(offset, self._clock_offset or offset)
        return answer

    def _refusal(self, answer: _Answer) -> ApiFailure:
        if answer.status == HTTPStatus.UNAUTHORIZED:
            return ApiFailure("The cluster rejects the credentials. Renew those in the kubeconfig.", answer.status)
        if answer.from_server:
            return ApiFailure(answer.message, answer.status)
        if answer.status == HTTPStatus.NOT_FOUND:
            return ApiFailure("not found", answer.status)
        if answer.message.startswith("getting credentials"):
            self._logger.join(0.1)  # the plugin's words come through kubectl's log
            cause = self._logged() or answer.message
            return ApiFailure(f"The kubeconfig's credential plugin failed: {cause}. Log in again, or correct it.")
        return ApiFailure(
            f"The cluster is unreachable: {answer.message or f'status {answer.status}'}. "
            "Check that it is up, and that kubeconfig and context name it."
        )


def _encoded(body: Any) -> bytes:
    """The server reads an apply as YAML, which takes no escaped emoji, and some characters only when escaped."""
    return MISREAD_AS_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(body, ensure_ascii=False)).encode()


def _warnings(response: HTTPResponse) -> tuple[str, ...]:
    """Each header reads 299 - "text". Python takes a header for Latin-1, and the server writes UTF-8."""
    headers = ", ".join(response.headers.get_all("Warning") or ()).encode("latin-1").decode(errors="replace")
    return tuple(re.sub(r"\\(.)", r"\1", text) for text in re.findall(r'299 \S+ "((?:[^"\\]|\\.)*)"', headers))


def _left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.1)
