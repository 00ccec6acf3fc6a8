"""The Molecule scenarios, shared out between Helm 3 and Helm 4."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.fixtures import PAIRINGS
from tests.support.repositories import program
from tests.support.scenarios import molecule, run_scenario, scenario_environment
from tools.control_plane import ControlPlane
from tools.layout import KUBERNETES, ROOT, VENV

pytestmark = pytest.mark.helm(4)

HELM_3, HELM_4 = PAIRINGS[0], PAIRINGS[-1]
# The last three are in tests/live.
WITH_OWN_TEST = {"ssh_become", "split", "clusters", "plan", "promotion", "canary", "offline", "all_or_none"}
PLAIN = sorted({path.parent.name for path in ROOT.glob("molecule/*/molecule.yml")} - WITH_OWN_TEST)


def on(pairing):
    return pytest.mark.parametrize("pairing", [pairing], indirect=True, ids=[f"helm{pairing.major}"])


@pytest.fixture
def settings(environment, pairing, tmp_path, namespace):
    return scenario_environment(environment, pairing, tmp_path, namespace)


@pytest.mark.parametrize(
    ("name", "pairing"),
    [pytest.param(name, PAIRINGS[index % len(PAIRINGS)], id=name) for index, name in enumerate(PLAIN)],
    indirect=["pairing"],
)
def test_scenario_converges_is_idempotent_and_passes_its_checks(name, cluster, settings):
    run_scenario(molecule(name), settings)


@on(HELM_4)
@pytest.mark.parametrize(
    "scenario", ["ssh_become", pytest.param("without_role", marks=pytest.mark.matrix_only(helm=4))]
)
def test_an_unprivileged_user_deploys_over_ssh(scenario, root, sshd, cluster, settings, pairing):
    program("sudo", "sudo")
    # pytest's folders are private, and so may the checkout be.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "bin").mkdir()
        for source in (pairing.helm, KUBERNETES / "kubectl"):
            shutil.copy(source, folder / "bin")
        shutil.copytree(pairing.python.parents[1], folder / "python", symlinks=True)
        shutil.copy(cluster.kubeconfig, folder / "kubeconfig")
        (folder / "tmp").mkdir()
        folder.chmod(0o755)
        for path in (folder, folder / "kubeconfig", folder / "tmp"):
            shutil.chown(path, "nobody")
        target = {
            "SCENARIO_FOLDER": name,
            "SCENARIO_PYTHON": f"{name}/python/bin/python",
            "SCENARIO_KUBECONFIG": f"{name}/kubeconfig",
            "SCENARIO_CONNECTION": "ssh",
            "SCENARIO_BECOME": "true",
            "SCENARIO_HELM": f"{name}/bin/helm",
            "SCENARIO_TMP": f"{name}/tmp",
            "SCENARIO_SSH_PORT": str(sshd.port),
            "SCENARIO_SSH_KEY": str(sshd.key),
            "SCENARIO_SSH_ARGS": sshd.host_vars()["ansible_ssh_common_args"],
        }
        run_scenario(molecule(scenario), {**settings, **target})


@on(HELM_4)
@pytest.mark.matrix_only(helm=4)
def test_a_split_umbrella_is_built_and_deployed_with_no_network(settings):
    unshare = [program("unshare", "util-linux"), "--map-root-user", "--net"]
    if subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode:
        pytest.skip("Needs the right to create a network namespace")
    with_loopback = ["sh", "-c", '"$0" link set lo up && exec "$@"', program("ip", "iproute2")]
    run_scenario([*unshare, *with_loopback, sys.executable, "-m", "tests.support.scenarios", "split"], settings)


@on(HELM_4)
@pytest.mark.matrix_only(helm=4)
def test_production_is_promoted_to_the_chart_that_staging_ran(cluster, settings, chart_repository):
    repository = chart_repository()
    places = {"SCENARIO_REPOSITORY": repository.url, "SCENARIO_REPOSITORY_FOLDER": str(repository.folder)}
    run_scenario(molecule("promotion"), {**settings, **places})
    assert [each for each in repository.requests if "1.2.0" in each] == []


@pytest.fixture(scope="module")
def three_clusters(cluster):
    with ControlPlane(controllers=False) as east, ControlPlane(controllers=False) as west:
        yield {"canary": cluster, "east": east, "west": west}


@pytest.fixture
def kubeconfigs(three_clusters, tmp_path):
    (tmp_path / "kubeconfigs").mkdir()
    for name, plane in three_clusters.items():
        shutil.copy(plane.kubeconfig, tmp_path / "kubeconfigs" / name)
    return tmp_path / "kubeconfigs"


@on(HELM_3)
@pytest.mark.helm(3)
@pytest.mark.matrix_only(helm=3)
def test_three_clusters_are_deployed_canary_first(kubeconfigs, settings):
    run_scenario(molecule("clusters"), settings)


@on(HELM_4)
@pytest.mark.matrix_only(helm=4)
def test_a_plan_is_applied_and_then_refused_after_each_kind_of_change(three_clusters, settings):
    run_scenario(molecule("plan"), {**settings, "SCENARIO_OTHER_KUBECONFIG": str(three_clusters["east"].kubeconfig)})


@on(HELM_4)
@pytest.mark.matrix_only(helm=4)
def test_the_clusters_example_runs_under_ansible_runner(three_clusters, kubeconfigs, settings, pairing, tmp_path):
    project, namespace = tmp_path / "project", settings["SCENARIO_NAMESPACE"]
    shutil.copytree(ROOT / "examples" / "clusters", project)
    shutil.copytree(kubeconfigs, project / "kubeconfigs", dirs_exist_ok=True)
    variables = f"-e app_kubernetes_namespace={namespace} -e ansible_python_interpreter={pairing.python}"
    command = [VENV / "bin" / "ansible-runner", "run", tmp_path, "--playbook", "deploy.yml", "--json"]
    command += ["--inventory", project / "inventory.yml", f"--cmdline={variables}"]

    done = subprocess.run(command, env=settings, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stdout + done.stderr
    events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    finished = [each["event_data"] for each in events if each["event"] == "runner_on_ok"]
    installs = [each["host"] for each in finished if each["res"].get("action") == "install"]
    assert (installs[0], sorted(installs)) == ("canary", ["canary", "east", "west"])
    deployments = {name: plane.get("deployment", "shop", namespace) for name, plane in three_clusters.items()}
    assert {name: each["spec"]["replicas"] for name, each in deployments.items()} == {"canary": 1, "east": 3, "west": 2}
