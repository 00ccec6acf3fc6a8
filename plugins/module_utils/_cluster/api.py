"""Requests to the API server, through one `kubectl proxy` on a socket in the run's private folder.

kubectl does the authentication, plugins included, and a request costs milliseconds instead of a process.
"""

from __future__ import annotations

import json
import os
import socket
import threading
import time
from collections import deque
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlencode

from .._errors import Failure
from .._system.process import Runner
from .._system.workbench import Workbench
from .kubeconfig import Kubeconfig

_SOCKET = "api"
_LONGEST_SOCKET_PATH = 100
_ATTEMPTS = 6  # when the server asks us to slow down


class ApiFailure(Failure):
    """The server refused a request. `status` is 0 if it gave no answer."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status

    @property
    def passing(self) -> bool:
        """Whether the same request may well succeed later."""
        return not self.status or self.status >= HTTPStatus.INTERNAL_SERVER_ERROR

    @property
    def forbidden(self) -> bool:
        return self.status == HTTPStatus.FORBIDDEN

    @property
    def conflict(self) -> bool:
        return self.status == HTTPStatus.CONFLICT

    @property
    def not_found(self) -> bool:
        return self.status == HTTPStatus.NOT_FOUND


class Api:
    def __init__(self, kubeconfig: Kubeconfig, bench: Workbench) -> None:
        # Its own runner: when Helm is stopped, we still need the cluster to unlock the release.
        self._runner = Runner(bench.workspace.lock)
        self._clock_offset = 0.0
        root = bench.workspace.root
        short = len(os.fsencode(root)) < _LONGEST_SOCKET_PATH
        self._socket = f"{root}/{_SOCKET}" if short else f"/proc/self/fd/{bench.workspace.lock}/{_SOCKET}"
        argv = [kubeconfig.kubectl, *kubeconfig.kubectl_flags, "proxy", "--append-server-path", "-u", _SOCKET]
        self._proxy = self._runner.start(argv, bench.runner.environment, cwd=root)
        self._log: deque[bytes] = deque(maxlen=3)
        self._logger = threading.Thread(target=self._log.extend, args=[self._proxy.stderr], daemon=True)
        self._logger.start()
        self._ready = bench.once

    def close(self) -> None:
        self._runner.stop("The run has ended.")
        self._proxy.wait()

    def now(self) -> float:
        """The server's clock, to a second. Runs on different machines compare times by it alone."""
        return time.monotonic() + self._clock_offset

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: dict[str, str] | None = None,
        headers: dict[str, str] | None = None,
        timeout: float = 60,
    ) -> dict[str, Any]:
        self._ready("proxy", self._await_proxy)
        url = f"{path}?{urlencode(query)}" if query else path
        content = None if body is None else json.dumps(body, ensure_ascii=False).encode()
        headers = {"Accept": "application/json", "Content-Type": "application/json", **(headers or {})}
        for attempt in range(_ATTEMPTS):
            status, answer = self._exchange(method, url, content, headers, timeout)
            if status != HTTPStatus.TOO_MANY_REQUESTS:
                break
            time.sleep(0.25 * 2**attempt)
        if status >= HTTPStatus.MULTIPLE_CHOICES or not answer.startswith(b"{"):
            raise self._refusal(status, answer)
        result: dict[str, Any] = json.loads(answer)
        return result

    def _await_proxy(self) -> None:
        if not (self._proxy.stdout and self._proxy.stdout.readline()):
            self._logger.join()
            raise ApiFailure(f"kubectl cannot use the kubeconfig: {self._logged()}. Check kubeconfig and context.")

    def _logged(self) -> str:
        return b"".join(self._log).decode(errors="replace").strip()

    def _exchange(
        self, method: str, url: str, content: bytes | None, headers: dict[str, str], timeout: float
    ) -> tuple[int, bytes]:
        connection = HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)
        try:
            connection.sock.settimeout(timeout)
            connection.sock.connect(self._socket)
            connection.request(method, url, content, headers)
            response = connection.getresponse()
            answer = response.read()
        except (OSError, HTTPException) as error:
            raise _unreachable(str(error)) from None
        finally:
            connection.close()
        date = response.getheader("Date")
        if date and answer.startswith(b"{"):
            self._clock_offset = parsedate_to_datetime(date).timestamp() - time.monotonic()
        return response.status, answer

    def _refusal(self, status: int, answer: bytes) -> ApiFailure:
        if status == HTTPStatus.UNAUTHORIZED:
            return ApiFailure("The cluster rejects the credentials. Renew those in the kubeconfig.", status)
        if answer.startswith(b"{"):
            return ApiFailure(str(json.loads(answer).get("message")), status)
        if status == HTTPStatus.NOT_FOUND:
            return ApiFailure("not found", status)
        self._logger.join(0.1)  # the proxy logs the cause just as it answers
        cause = self._logged().rpartition("proxying request: ")[2] or answer.decode(errors="replace")[:200]
        return _unreachable(cause or f"status {status}")


def _unreachable(cause: str) -> ApiFailure:
    return ApiFailure(
        f"The cluster is unreachable: {cause}. Check that it is up, and that kubeconfig and context name it."
    )
