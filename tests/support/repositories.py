"""A chart repository and an OCI registry on loopback, and a git repository of the collection."""

import base64
import json
import re
import shutil
import ssl
import subprocess
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tools import certificates, provision
from tools.layout import ROOT
from tools.registry import start_registry
from tools.server import free_port

USERNAME, PASSWORD = "deployer", "open, s3same"
_BASIC = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()


def program(name, package):
    """The path of a system program. Skips the test if it is missing."""
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"Needs {name}: install {package}")


class ChartRepository:
    """Has `url`, `username`, `password`, `ca_file`, and `requests`: the paths that were asked for."""

    def __init__(self, helm, folder, auth, tls):
        self.helm, self.folder, self.requests = helm, folder / "charts", []
        self.folder.mkdir()
        self.username, self.password = (USERNAME, PASSWORD) if auth else (None, None)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, self))
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server.server_port}"
        self.ca_file = None
        if tls:
            files = certificates.issue(folder)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(files.certificate, files.key)
            if tls == "mutual":  # the server's own certificate serves as the client's too
                context.load_verify_locations(files.ca)
                context.verify_mode, self.client = ssl.CERT_REQUIRED, files
            self.server.socket, self.ca_file = context.wrap_socket(self.server.socket, server_side=True), files.ca
        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()

    def publish(self, chart, *flags):
        """Packages a chart folder and lists it in the index."""
        self.helm.run("package", chart, "--destination", self.folder, *flags)
        self.helm.run("repo", "index", self.folder, "--url", self.url)

    def stop(self):
        self.server.shutdown()
        self.server.server_close()


class _Handler(SimpleHTTPRequestHandler):
    def __init__(self, repository, *args):
        self.repository = repository
        super().__init__(*args, directory=repository.folder)

    def do_GET(self):
        self.repository.requests.append(self.path)
        if self.repository.username and self.headers["Authorization"] != f"Basic {_BASIC}":
            self.send_error(401)
        else:
            super().do_GET()


@pytest.fixture
def chart_repository(any_helm, tmp_path_factory):
    """`chart_repository(auth=False, tls=False)` starts one. `tls="mutual"` demands the certificate `client`."""
    with ExitStack() as running:

        def start(auth=False, tls=False):
            repository = ChartRepository(any_helm, tmp_path_factory.mktemp("repository"), auth, tls)
            running.callback(repository.stop)
            return repository

        yield start


@dataclass
class Registry:
    helm: object
    folder: Path
    host: str
    username: str = None
    password: str = None
    ca_file: Path = None
    stop: object = None

    @property
    def address(self):
        """This is its host in the name of an image."""
        return self.host.replace("Localhost", "127.0.0.1")

    @property
    def crane_environment(self):
        return {"DOCKER_CONFIG": str(self.folder), "SSL_CERT_FILE": str(self.ca_file or "")}

    @property
    def access(self):
        """These are the options that reach it."""
        return {"username": self.username, "password": self.password, "ca_file": self.ca_file}

    def crane(self, *arguments):
        command = [provision.crane(), *arguments]
        return subprocess.run(
            command, env=self.crane_environment, check=True, capture_output=True, text=True
        ).stdout.strip()

    def requests(self, pattern):
        """The requests so far that match, such as "GET /v2/.*/blobs/"."""
        return re.findall(rf'"({pattern}\S*) HTTP/', (self.folder / "log").read_text())

    @property
    def url(self):
        return f"oci://{self.host}/charts"

    def publish(self, chart):
        """Pushes a chart folder and returns its reference. The test's Helm is left logged out."""
        archive = self.helm.run("package", chart, "--destination", self.folder).stdout.partition(": ")[2].strip()
        login = self.folder / "login.json"
        login.write_text(json.dumps({"auths": {self.host: {"auth": _BASIC}}}))
        access = ["--ca-file", self.ca_file, "--registry-config", login] if self.ca_file else ["--plain-http"]
        self.helm.run("push", archive, self.url, *access)
        return f"{self.url}/{Path(chart).name}"


@pytest.fixture
def registry(any_helm, tmp_path_factory):
    """`registry()` starts one on plain HTTP; `registry(secure=True)` one with a private CA and a password."""
    with ExitStack() as running:

        def start(secure=False):
            folder, port = tmp_path_factory.mktemp("registry"), free_port()
            started = Registry(any_helm, folder, f"127.0.0.1:{port}")
            settings = {}
            if secure:
                # Helm 3.14 speaks only plain HTTP to "localhost" and to loopback addresses, but not to this spelling.
                started.host = f"Localhost:{port}"
                tls = certificates.issue(folder)
                started.username, started.password, started.ca_file = USERNAME, PASSWORD, tls.ca
                htpasswd = [program("htpasswd", "apache2-utils"), "-Bbc", folder / "htpasswd", USERNAME, PASSWORD]
                subprocess.run(htpasswd, check=True, capture_output=True)
                settings["tls"] = {"certificate": tls.certificate, "key": tls.key}
                settings["auth"] = {"htpasswd": {"realm": "charts", "path": folder / "htpasswd"}}
                (folder / "config.json").write_text(json.dumps({"auths": {f"127.0.0.1:{port}": {"auth": _BASIC}}}))
            started.stop = start_registry(program("docker-registry", "docker-registry"), folder, port, **settings).stop
            running.callback(started.stop)
            return started

        yield start


@pytest.fixture
def git_url(tmp_path, environment):
    """A repository of the files as they are now, committed or not."""
    repository = tmp_path / "repository"
    shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns(".dev", ".git", ".ansible", ".*_cache"))
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "--message=Snapshot"]):
        subprocess.run(["git", *command], env=environment, cwd=repository, capture_output=True, check=True)
    return f"git+file://{repository}"
