"""The examples that need no cluster run without one."""

import shlex
import shutil
import subprocess

import pytest
import yaml

from tools.layout import ROOT, VENV

pytestmark = pytest.mark.helm(4)


def test_the_scenario_of_the_example_platform_passes(any_helm, environment, pairing, tmp_path):
    project = shutil.copytree(ROOT / "examples/platform", tmp_path / "platform")
    settings = {name: value for name, value in environment.items() if name != "ANSIBLE_CONFIG"}
    settings["PATH"] = f"{pairing.ansible_bin}:{VENV / 'bin'}:{settings['PATH']}"
    done = subprocess.run(
        [VENV / "bin/molecule", "test"],
        cwd=project,
        env=settings,
        input="",
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, "5 passed" in done.stdout) == (0, True), done.stdout + done.stderr


def test_the_example_pipeline_renders_a_pull_request_with_no_credentials(any_helm, playbook, tmp_path):
    job = yaml.safe_load((ROOT / "examples/pipeline/workflow.yml").read_text())["jobs"]["render"]
    assert (job["permissions"], "secrets." in str(job), job["runs-on"]) == (
        {"contents": "read"},
        False,
        "ubuntu-latest",
    )
    (command,) = (shlex.split(x["run"]) for x in job["steps"] if x.get("run", "").startswith("ansible-playbook"))
    examples = shutil.copytree(ROOT / "examples", tmp_path / "checkout")
    playbook(*command[3:], inventory=examples / "pipeline" / command[2])
    objects = yaml.safe_load_all((tmp_path / "rendered/production/hello/hello.yaml").read_text())
    assert [each["spec"]["replicas"] for each in objects if each["kind"] == "Deployment"] == [3]
