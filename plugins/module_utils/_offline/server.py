"""Lets Helm ask the assumed cluster, through a port on loopback that lasts as long as the render.

Without a server, `helm template` claims every API that Helm was built with, also the removed ones, and no kinds.
Charts would then take other branches than on any real cluster, and nothing would tell what they look up.
"""

from __future__ import annotations

import json
import os
import re
import socketserver
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import unquote, urlsplit

from .._model.manifest import Ref
from .._model.record import Key
from .view import View

_AGGREGATED = re.compile(r"g=apidiscovery\.k8s\.io;v=(\w+);as=APIGroupDiscoveryList")
_NOT_FOUND = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "NotFound", "code": 404}
_API = re.compile(r"/apis/([^/]+/[^/]+)")


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, view_of: Callable[[Key], View]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.view_of, self.token = view_of, os.urandom(16).hex()  # other users of the machine get no answers
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def url(self, key: Key) -> str:
        """The path tells which release asks."""
        return f"http://127.0.0.1:{self.server_address[1]}/{self.token}/{key.namespace}/{key.name}"

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Helm hangs up as it exits, and itself reports a request that got no answer."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_GET(self) -> None:
        asked = re.fullmatch(f"/{self.server.token}/([^/]+)/([^/]+)(/.*)", unquote(urlsplit(self.path).path))
        answer, content_type = None, "application/json"
        if asked:
            view, path = self.server.view_of(Key(asked[1], asked[2])), asked[3]
            aggregated = _AGGREGATED.search(self.headers.get("Accept", ""))
            answer = view.answer(path, aggregated[1] if aggregated else None)
            if aggregated:
                content_type += f";{aggregated[0]}"
            if (api := _API.fullmatch(path)) and not view.apis.kinds.get(api[1]):  # only `lookup` asks for one API
                view.lookups.add(Ref(api[1], "", "", ""))
        body = json.dumps(_NOT_FOUND if answer is None else answer).encode()
        self.send_response(HTTPStatus.NOT_FOUND if answer is None else HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_details: Any) -> None:
        pass
