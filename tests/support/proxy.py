"""A proxy on loopback in front of the real API server, which answers chosen requests with a fault."""

import base64
import json
import math
import re
import ssl
import threading
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import pytest

from tools import certificates

ALWAYS = math.inf
NOT_HELM = "^(?!Helm)"
_PER_CONNECTION = ("connection", "content-length", "host", "transfer-encoding")


class Request(NamedTuple):
    method: str
    url: str
    agent: str


@dataclass
class Fault:
    """The next `times` requests that match get this fault. `method`, `url` and `agent` are regular expressions."""

    method: str
    url: str  # is searched for in the decoded path and query
    status: int = 0  # without it, the API server answers
    message: str = "injected fault"  # goes into a Status object, unless there is a `body`
    body: bytes = None
    headers: dict = field(default_factory=dict)
    delay: float = 0  # comes first, and ends early on `end()`
    arrives: bool = False  # the API server acts on the request, but its answer is lost
    drop: bool = False  # the connection closes with no answer
    times: float = 1
    agent: str = ""  # "Helm" matches Helm's requests, and NOT_HELM the others
    hits: int = 0
    ended: threading.Event = field(default_factory=threading.Event)

    def end(self):
        self.ended.set()

    def matches(self, request):
        active = self.hits < self.times and not self.ended.is_set()
        chosen = re.fullmatch(self.method, request.method) and re.search(self.url, request.url)
        return active and chosen and re.search(self.agent, request.agent)


class Proxy(ThreadingHTTPServer):
    """A client reaches it with `kubeconfig`. `requests` lists what it was asked."""

    def __init__(self, cluster, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self._faults, self._guard = [], [], threading.Lock()
        files = certificates.issue(folder)
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(files.certificate, files.key)
        config = json.loads(cluster.kubeconfig.read_text())
        real = config["clusters"][0]["cluster"]
        self.upstream = urlsplit(real["server"]).netloc
        self.trust = ssl.create_default_context(cadata=base64.b64decode(real["certificate-authority-data"]).decode())
        self.url, self.ca = f"https://127.0.0.1:{self.server_port}", files.ca
        config["clusters"][0]["cluster"] = {"server": self.url, "certificate-authority": str(self.ca)}
        self.kubeconfig = folder / "kubeconfig"
        self.kubeconfig.write_text(json.dumps(config))

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        for fault in self._faults:
            fault.end()
        self.shutdown()
        self.server_close()

    def inject(self, method, url, **details):
        """Returns the new `Fault`, whose `hits` counts the requests that met it."""
        fault = Fault(method, url, **details)
        self._faults.append(fault)
        return fault

    def fault_for(self, request):
        with self._guard:
            self.requests.append(request)
            fault = next((each for each in self._faults if each.matches(request)), None) or Fault("", "")
            fault.hits += 1
            return fault

    def finish_request(self, request, client_address):
        # A client that is killed hangs up at any point.
        with suppress(OSError, HTTPException), self._tls.wrap_socket(request, server_side=True) as secured:
            super().finish_request(secured, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.fault_for(Request(self.command, unquote(self.path), self.headers.get("User-Agent", "")))
        fault.ended.wait(fault.delay)
        with closing(HTTPSConnection(self.server.upstream, context=self.server.trust)) as upstream:
            if fault.arrives or not (fault.status or fault.drop):
                upstream.request(self.command, self.path, content or None, _passed_on(self.headers))
                response = upstream.getresponse()
            if fault.drop:
                self.close_connection = True
            elif fault.status:
                status = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": fault.status}
                body = json.dumps({**status, "message": fault.message}).encode() if fault.body is None else fault.body
                self.answer(fault.status, {"Content-Type": "application/json", **fault.headers}, [body])
            else:
                self.answer(response.status, _passed_on(response.headers), iter(response.read1, b""))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve  # noqa: N815

    def answer(self, status, headers, chunks):
        """The answer goes out in chunks, so that a watch's events pass as they come."""
        self.send_response_only(status)
        for name, value in {**headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        if status in (204, 304):  # these have no body, and the client would take one for the start of its next answer
            return
        for chunk in filter(None, chunks):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")


def _passed_on(headers):
    return {name: value for name, value in headers.items() if name.lower() not in _PER_CONNECTION}


@pytest.fixture
def proxy(cluster, environment, tmp_path_factory):
    """The test's `module`, `playbook` and `helm` go through this proxy. `cluster.kubectl` does not."""
    with Proxy(cluster, tmp_path_factory.mktemp("proxy")) as server:
        environment["KUBECONFIG"] = str(server.kubeconfig)
        yield server
