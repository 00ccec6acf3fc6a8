"""What most tests use: Helm, a cluster, charts, and ways to run modules and playbooks."""

import os
import secrets
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml

from tests.support.modules import ModuleRunner
from tests.support.playbooks import PlaybookRunner
from tools import isolation, pairings
from tools.control_plane import ControlPlane

PAIRINGS = pairings.selected()


class Helm:
    def __init__(self, pairing, env):
        self.path, self.major, self.version, self.env = pairing.helm, pairing.major, pairing.helm_version, env

    def run(self, *args, check=True, input=None):
        command = [self.path, *map(str, args)]
        done = subprocess.run(command, input=input, env=self.env, capture_output=True, encoding="utf-8", check=False)
        assert not (check and done.returncode), f"helm {args} failed: {done.stderr}"
        return done


def pytest_generate_tests(metafunc):
    if "helm" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("matrix_only")
        left_out = mark.kwargs["helm"] if mark and pairings.VARIABLE not in os.environ else None
        chosen = [each for each in PAIRINGS if each.major != left_out]
        metafunc.parametrize("pairing", chosen, ids=lambda pairing: f"helm{pairing.major}", indirect=True)


@pytest.fixture
def pairing(request):
    """The test's Helm, ansible-core and target Python: `.helm`, `.ansible_bin`, `.python`.

    A test that uses `helm` runs on each pairing. Any other says which it runs on, as by `@pytest.mark.helm(3)`.
    """
    if hasattr(request, "param"):
        return request.param
    marker = request.node.get_closest_marker("helm")
    assert marker, "Say which Helm this test needs: use the fixture helm for both, or mark it with helm(3) or helm(4)."
    return next(each for each in PAIRINGS if each.major == marker.args[0])


@pytest.fixture(scope="session")
def closed_port():
    """A port on loopback that is ours, and refuses every connection."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def environment(request, pairing, closed_port):
    """The variables that `helm`, `module` and `playbook` share. A change to it reaches all three."""
    used = [name for name in ("own_cluster", "cluster") if name in request.fixturenames]
    kubeconfig = request.getfixturevalue(used[0]).kubeconfig if used else None
    # Not under tmp_path: Ansible puts sockets in TMPDIR, and their paths must be short.
    with tempfile.TemporaryDirectory(prefix="t") as folder:
        variables = isolation.environment(Path(folder), pairing.helm, kubeconfig)
        # With no kubeconfig, Helm and kubectl would try whatever listens on localhost:8080.
        # A short-lived Go program is cheapest with one thread.
        yield {**variables, "GOMAXPROCS": "1", "KUBERNETES_MASTER": f"http://127.0.0.1:{closed_port}"}


@pytest.fixture
def helm(pairing, environment):
    return Helm(pairing, environment)


@pytest.fixture
def any_helm(pairing, environment):
    return Helm(pairing, environment)


@pytest.fixture(scope="session")
def cluster():
    with ControlPlane() as plane:
        yield plane


@pytest.fixture
def own_cluster():
    """For a test that stops the API server or changes the whole cluster."""
    with ControlPlane() as plane:
        yield plane


@pytest.fixture
def namespace():
    return f"test-{secrets.token_hex(4)}"


@pytest.fixture
def make_chart(tmp_path):
    """Writes `{path: text}` to `tmp_path / name`. A second call with the same name edits that chart."""

    def make(files, name="app", **chart_yaml):
        metadata = {"apiVersion": "v2", "name": name, "version": "1.0.0", **chart_yaml}
        for relative, content in {"Chart.yaml": yaml.safe_dump(metadata), **files}.items():
            path = tmp_path / name / relative
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return make


@pytest.fixture
def module(pairing, environment, tmp_path_factory):
    with ModuleRunner(pairing, environment, tmp_path_factory.mktemp("module")) as runner:
        yield runner


@pytest.fixture
def playbook(pairing, environment, tmp_path):
    with PlaybookRunner(pairing, environment, tmp_path) as runner:
        yield runner
