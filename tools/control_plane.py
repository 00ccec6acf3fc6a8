"""A real Kubernetes control plane on loopback. Pods run only if a `Node` joins it."""

from __future__ import annotations

import base64
import json
import platform
import secrets
import shutil
import ssl
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPException, HTTPResponse, HTTPSConnection
from itertools import product
from pathlib import Path
from typing import Any

from . import certificates
from .layout import KUBERNETES
from .server import Server, free_port, listening

# No workload controllers: a test sets an object's status itself, and nothing overwrites it.
_CONTROLLERS = (
    "clusterrole-aggregation-controller",
    "garbage-collector-controller",
    "namespace-controller",
    "persistentvolumeclaim-protection-controller",
    "serviceaccount-controller",
)
# The server dials nothing outside this machine: a webhook has no endpoints, or else an address on loopback.
_WITHOUT_NODE = ("--service-cluster-ip-range=10.96.0.0/16", "--enable-aggregator-routing")
_WITH_NODE = ("--service-cluster-ip-range=127.96.0.0/16", "--kubelet-preferred-address-types=Hostname")
# The servers spend memory in place of CPU time, of which the tests need all.
_GO = {"GOGC": "800", "GOMEMLIMIT": "1500MiB", "GOMAXPROCS": "1"}


class ControlPlane:
    """Runs inside a `with` block."""

    def __init__(self, controllers: bool = True, for_node: bool = False) -> None:
        """`for_node` starts the scheduler and every controller."""
        self.folder = Path(tempfile.mkdtemp(prefix="control-plane-"))
        self.kubeconfig = self.folder / "admin.kubeconfig"
        self._controllers, self._for_node = controllers, for_node
        self._tls = certificates.issue(self.folder)
        self._token = secrets.token_hex(16)
        self.port, self._etcd_port = free_port(), free_port()
        self._servers: dict[str, Server] = {}
        self._kinds: dict[str, tuple[str, str, bool]] = {}

    def __enter__(self) -> ControlPlane:
        try:
            (self.folder / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
            self._write_kubeconfig(self.kubeconfig, self._token, "default")
            self._start_etcd()
            self.start_apiserver()
            if self._controllers:
                self._start_controller_manager()
            if self._for_node:
                self._start("kube-scheduler", *self._as_component)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for server in reversed(self._servers.values()):
            server.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start_apiserver(self) -> None:
        self._start(
            "kube-apiserver",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            f"--tls-cert-file={self._tls.certificate}",
            f"--tls-private-key-file={self._tls.key}",
            f"--etcd-servers=https://127.0.0.1:{self._etcd_port}",
            f"--etcd-cafile={self._tls.ca}",
            f"--etcd-certfile={self._tls.certificate}",
            f"--etcd-keyfile={self._tls.key}",
            f"--token-auth-file={self.folder / 'tokens.csv'}",
            "--anonymous-auth=false",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://127.0.0.1",
            f"--service-account-key-file={self._tls.key}",
            f"--service-account-signing-key-file={self._tls.key}",
            *(_WITH_NODE if self._for_node else _WITHOUT_NODE),
            "--allow-privileged",
            "--endpoint-reconciler-type=none",
            "--disable-admission-plugins=ServiceAccount",
            "--enable-priority-and-fairness=false",
        ).wait_until(self._ready)

    def stop_apiserver(self) -> None:
        """Kills it, as an outage would. Its data and address are the same after `start_apiserver`."""
        self._servers["kube-apiserver"].stop()

    def kubectl(self, *args: object, input: str | None = None, check: bool = True) -> str:
        command = [str(KUBERNETES / "kubectl"), f"--kubeconfig={self.kubeconfig}", *map(str, args)]
        home = {"HOME": str(self.folder), "PATH": "/usr/bin:/bin"}
        done = subprocess.run(command, input=input, env=home, capture_output=True, encoding="utf-8", check=False)
        if check and done.returncode:
            raise RuntimeError(f"kubectl {' '.join(map(str, args))} failed: {done.stderr}")
        return done.stdout

    def get(self, kind: str, name: str | None = None, namespace: str | None = None) -> Any:
        """One object, or None if it is missing. Without a name, a list object with `items`."""
        kind = kind.lower()
        if kind not in self._kinds or "." in kind:  # tests change their CRDs
            self._kinds = self._discover()
        base, plural, namespaced = self._kinds[kind]
        scope = f"/namespaces/{namespace or 'default'}" if namespaced else ""
        found = self._read(f"{base}{scope}/{plural}/{name or ''}".rstrip("/"))
        return found or (None if name else {"items": []})

    def limited_kubeconfig(self, namespace: str, role: str = "admin") -> Path:
        """For a user who has the ClusterRole `role` in `namespace` only. Creates the namespace if it is missing."""
        if self.get("namespace", namespace) is None:
            self.kubectl("create", "namespace", namespace)
        user = f"limited-{secrets.token_hex(4)}"
        self.kubectl("create", "serviceaccount", user, "--namespace=default")
        binding = [f"--clusterrole={role}", f"--serviceaccount=default:{user}", f"--namespace={namespace}"]
        self.kubectl("create", "rolebinding", user, *binding)
        path = self.folder / f"{user}.kubeconfig"
        self._write_kubeconfig(path, self.kubectl("create", "token", user, "--namespace=default").strip(), namespace)
        return path

    def write_counts(self) -> Iterator[int]:
        """Yields, whenever asked, how many writes etcd has taken. That is the resourceVersion of any list."""
        with self._connect() as connection:
            while True:
                yield int(json.load(self._get(connection, "/api/v1/limitranges"))["metadata"]["resourceVersion"])

    def _discover(self) -> dict[str, tuple[str, str, bool]]:
        """Returns each resource under all the names that kubectl takes, which costs a process for each question."""
        accept = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
        kinds: dict[str, tuple[str, str, bool]] = {}
        for root in ("/api", "/apis"):
            for group in self._read(root, accept)["items"]:
                name = group["metadata"].get("name", "")
                for version in group["versions"]:
                    base = "/".join(filter(None, (root, name, version["version"])))
                    for each in version.get("resources", ()):
                        words = (each["resource"], each["singularResource"], *each.get("shortNames", ()))
                        for word, suffix in product(words, ("", f".{name}", f".{version['version']}.{name}")):
                            kinds.setdefault(word + suffix, (base, each["resource"], each["scope"] == "Namespaced"))
        return kinds

    def _read(self, path: str, accept: str = "application/json") -> Any:
        with self._connect() as connection:
            response = self._get(connection, path, accept)
            if response.status not in (200, 404):
                raise RuntimeError(f"GET {path} failed: {response.read()!r}")
            return json.load(response) if response.status == 200 else None

    def _start(self, program: str, *options: str) -> Server:
        # etcd 3.4 starts on Arm only when told to.
        env = {**_GO, "ETCD_UNSUPPORTED_ARCH": "arm64"} if platform.machine() in ("aarch64", "arm64") else _GO
        self._servers[program] = Server([KUBERNETES / program, *options], self.folder / f"{program}.log", env)
        return self._servers[program]

    def _start_etcd(self) -> None:
        clients, peers = f"https://127.0.0.1:{self._etcd_port}", f"https://127.0.0.1:{free_port()}"
        tls = [
            f"cert-file={self._tls.certificate}",
            f"key-file={self._tls.key}",
            f"trusted-ca-file={self._tls.ca}",
            "client-cert-auth",
        ]
        self._start(
            "etcd",
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={clients}",
            f"--advertise-client-urls={clients}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
            "--unsafe-no-fsync",
            *(f"--{side}{option}" for side in ("", "peer-") for option in tls),
        ).wait_until(lambda: listening(self._etcd_port))

    def _start_controller_manager(self) -> None:
        # An emulated node can be silent for long, and must not lose its pods for that.
        which = "--node-monitor-grace-period=10m" if self._for_node else f"--controllers={','.join(_CONTROLLERS)}"
        server = self._start("kube-controller-manager", which, *self._as_component)
        server.wait_until(lambda: self._answers("/api/v1/namespaces/default/serviceaccounts/default"))

    @property
    def _as_component(self) -> tuple[str, ...]:
        return (f"--kubeconfig={self.kubeconfig}", "--secure-port=0", "--leader-elect=false")

    def _ready(self) -> bool:
        return self._answers("/readyz") and self._answers("/api/v1/namespaces/default")

    def _answers(self, path: str) -> bool:
        try:
            with self._connect() as connection:
                return self._get(connection, path).status == 200
        except (OSError, HTTPException):
            return False

    def _connect(self) -> closing[HTTPSConnection]:
        trust = ssl.create_default_context(cafile=self._tls.ca)
        return closing(HTTPSConnection("127.0.0.1", self.port, context=trust, timeout=30))

    def _get(self, connection: HTTPSConnection, path: str, accept: str = "application/json") -> HTTPResponse:
        connection.request("GET", path, headers={"Authorization": f"Bearer {self._token}", "Accept": accept})
        return connection.getresponse()

    def _write_kubeconfig(self, path: Path, token: str, namespace: str) -> None:
        cluster = {
            "server": f"https://127.0.0.1:{self.port}",
            "certificate-authority-data": base64.b64encode(self._tls.ca.read_bytes()).decode(),
        }
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "local",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "local", "user": {"token": token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local", "namespace": namespace}}],
        }
        path.touch(mode=0o600)
        path.write_text(json.dumps(config, indent=2))
