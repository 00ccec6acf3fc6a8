"""Requests to the control plane over one connection, which costs far less than kubectl."""

from __future__ import annotations

import base64
import json
import ssl
import time
from http import HTTPStatus
from http.client import HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


class Api:
    def __init__(self, kubeconfig: Path) -> None:
        config = json.loads(kubeconfig.read_text())
        cluster = config["clusters"][0]["cluster"]
        trust = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        self._connection = HTTPSConnection(urlsplit(cluster["server"]).netloc, context=trust, timeout=120)
        self._headers = {"Authorization": f"Bearer {config['users'][0]['user']['token']}", "User-Agent": "by-hand"}

    def close(self) -> None:
        self._connection.close()

    def items(self, path: str) -> list[Any]:
        return list((self.request("GET", path) or {}).get("items", ()))

    def request(self, method: str, path: str, body: object = None) -> Any:
        """Returns None for what is not found."""
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        content = None if body is None else json.dumps(body)
        for _ in range(300):
            self._connection.request(method, path, content, {**self._headers, "Content-Type": media})
            response = self._connection.getresponse()
            text = response.read()
            # After a CRD has changed, the server asks for patience until its cache is filled again.
            if response.status != HTTPStatus.TOO_MANY_REQUESTS:
                break
            time.sleep(0.1)
        if response.status == HTTPStatus.NOT_FOUND:
            return None
        if response.status >= HTTPStatus.BAD_REQUEST:
            raise RuntimeError(f"{method} {path} got {response.status}: {text.decode()}")
        return json.loads(text)
