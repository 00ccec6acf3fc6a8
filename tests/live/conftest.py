"""The tests here run pods: on the emulated node, or on a throwaway cluster that is named on the command line."""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.releases import App
from tools import busybox_image
from tools.control_plane import ControlPlane
from tools.layout import KUBERNETES, ROOT
from tools.node import Node


def pytest_addoption(parser):
    parser.addoption("--kubeconfig", type=Path, help="of a throwaway cluster, in place of the emulated node")
    parser.addoption("--registry", help="host:port of a plain HTTP registry that its nodes pull from under that name")
    parser.addoption("--core", action="store_true", help="run only the tests that CI runs")


def pytest_collection_modifyitems(config, items):
    def is_core(item):
        mark = item.get_closest_marker("core")
        return mark and mark.kwargs["helm"] == item.callspec.params["pairing"].major

    if config.getoption("core"):
        items[:] = filter(is_core, items)


def pytest_configure(config):
    if bool(config.getoption("kubeconfig")) != bool(config.getoption("registry")):
        raise pytest.UsageError("Give --kubeconfig and --registry together.")


class GivenCluster:
    def __init__(self, kubeconfig, image, cache):
        self.kubeconfig, self.image, self._cache = kubeconfig.resolve(), image, cache

    def kubectl(self, *args, input=None, check=True):
        command = [KUBERNETES / "kubectl", f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self._cache}", *args]
        done = subprocess.run(command, input=input, capture_output=True, encoding="utf-8", check=False)
        assert not (check and done.returncode), done.stderr
        return done.stdout

    def get(self, kind, name=None, namespace=None):
        which = [kind, name, "--ignore-not-found"] if name else [kind]
        return json.loads(self.kubectl("get", *which, "-n", namespace or "default", "-o", "json") or "null")


@pytest.fixture(scope="session")
def cluster(pytestconfig, tmp_path_factory):
    with ExitStack() as running:
        if kubeconfig := pytestconfig.getoption("kubeconfig"):
            image = busybox_image.push(pytestconfig.getoption("registry"))
        else:
            plane = running.enter_context(ControlPlane(for_node=True))
            kubeconfig, image = plane.kubeconfig, running.enter_context(Node(plane)).image
        yield GivenCluster(kubeconfig, image, tmp_path_factory.mktemp("kubectl"))


@pytest.fixture
def namespace(namespace, cluster):
    """A crash loop that stayed would slow every later test."""
    yield namespace
    names = [each["metadata"]["name"] for each in cluster.get("namespaces")["items"]]
    for name in (each for each in names if each.startswith(namespace)):
        cluster.kubectl("delete", "namespace", name, "--wait=false")


class Pods(App):
    """`pods(values, **options)` deploys molecule/charts/pods."""

    def options(self, **options):
        values = {"image": self.cluster.image, **options.pop("values", {})}
        return super().options(chart=ROOT / "molecule" / "charts" / "pods", values=values, **options)

    def __call__(self, values=None, **options):
        return super().__call__(values=values or {}, **options)

    @property
    def missing_image(self):
        return self.cluster.image.rpartition(":")[0] + ":missing"

    def running(self):
        """The last word of the command of each pod that is ready."""
        pods = (each for each in self.get("pods")["items"] if "deletionTimestamp" not in each["metadata"])
        ready = (x for x in pods if all(each["ready"] for each in x["status"].get("containerStatuses", [{"ready": 0}])))
        return [each["spec"]["containers"][0]["command"][-1] for each in ready]


@pytest.fixture
def pods(helm, module, make_chart, cluster, namespace):
    return Pods(module, make_chart, cluster, namespace, helm)


@pytest.fixture
def any_pods(any_helm, module, make_chart, cluster, namespace):
    return Pods(module, make_chart, cluster, namespace, any_helm)
