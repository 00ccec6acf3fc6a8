"""The collection as users get it: built, or cloned, and installed outside the checkout."""

import shutil
import subprocess
import tarfile

import pytest
import yaml

from tools.layout import ROOT, VENV

pytestmark = pytest.mark.helm(3)

SHIPPED_FOLDERS = {"docs", "examples", "meta", "playbooks", "plugins", "roles"}
SHIPPED_FILES = {"CHANGELOG.md", "FILES.json", "LICENSE", "MANIFEST.json", "README.md"}


def run(program, *args, env, cwd=None):
    done = subprocess.run([program, *map(str, args)], env=env, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    env = {"HOME": str(folder), "LC_ALL": "C.UTF-8"}
    run(VENV / "bin/ansible-galaxy", "collection", "build", ROOT, "--output-path", folder, env=env)
    return next(folder.glob("chartlayers-helm-*.tar.gz"))


@pytest.fixture
def install(pairing, environment, tmp_path):
    """Installs to the default place in the test's HOME, and hides the checkout."""
    del environment["ANSIBLE_CONFIG"], environment["ANSIBLE_COLLECTIONS_PATH"]
    galaxy = pairing.ansible_bin / "ansible-galaxy"
    return lambda source: run(galaxy, "collection", "install", "--offline", source, env=environment, cwd=tmp_path)


def test_tarball_holds_the_whole_product_and_nothing_else(tarball):
    with tarfile.open(tarball) as archive:
        shipped = {member.name for member in archive if not member.isdir()}
    product = {
        str(path.relative_to(ROOT))
        for folder in SHIPPED_FOLDERS
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert shipped == product | SHIPPED_FILES


@pytest.mark.parametrize("source", ["tarball", "git_url"])
def test_installed_collection_deploys(source, request, install, playbook, cluster, namespace, tmp_path):
    install(request.getfixturevalue(source))
    shutil.copytree(ROOT / "examples/demo", tmp_path / "site")

    playbook(
        "chartlayers.helm.application",
        inventory=tmp_path / "site/inventory.yml",
        extra_vars={"app_kubernetes_namespace": namespace, "app_data_path": tmp_path / "data"},
    )

    assert cluster.get("deployment", "hello", namespace)["spec"]["replicas"] == 2
    assert cluster.get("configmap", "hello", namespace)["data"]["greeting"] == "Hello from the inventory of localhost"


def test_ansible_builder_finds_what_an_execution_environment_needs(tarball, install, environment):
    install(tarball)

    output = run(
        VENV / "bin/ansible-builder", "introspect", f"{environment['HOME']}/.ansible/collections", env=environment
    )

    needs = yaml.safe_load(output)
    assert [line.split()[0] for line in needs["system"]] == ["helm", "kubernetes-client"]
