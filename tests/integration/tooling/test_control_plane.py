"""What other tests, and the demo's users, rely on the embedded control plane for."""

import json
import subprocess
import sys
import time

import pytest

from tools.layout import ROOT
from tools.server import free_port, listening

OWNER = """
import sys, time
from pathlib import Path
from tools.server import Server, listening

port, folder = sys.argv[1:]
command = [sys.executable, "-m", "http.server", "--bind=127.0.0.1", f"--directory={folder}", port]
server = Server(command, Path(folder, "log"))
server.wait_until(lambda: listening(int(port)))
print("up", flush=True)
time.sleep(600)
"""


def test_server_ends_when_its_owner_is_killed(tmp_path):
    port = free_port()
    with subprocess.Popen(
        [sys.executable, "-c", OWNER, str(port), tmp_path], cwd=ROOT, stdout=subprocess.PIPE
    ) as owner:
        assert owner.stdout.readline() == b"up\n"
        owner.kill()

    deadline = time.monotonic() + 60
    while listening(port):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_wrong_token_is_refused(cluster):
    with pytest.raises(RuntimeError, match="must be logged in"):
        cluster.kubectl("get", "--raw=/api", "--token=wrong")


def test_limited_user_has_rights_in_one_namespace_only(cluster, namespace):
    limited = f"--kubeconfig={cluster.limited_kubeconfig(namespace)}"

    assert json.loads(cluster.kubectl(limited, "get", "secrets", "--output=json"))["items"] == []
    with pytest.raises(RuntimeError, match="Forbidden"):
        cluster.kubectl(limited, "get", "secrets", "--namespace=default")


def test_helm_without_a_cluster_tries_only_a_port_of_the_tests(helm, closed_port):
    assert f"127.0.0.1:{closed_port}" in helm.run("list", check=False).stderr
