"""Runs a Molecule scenario. As a program, it first starts a control plane, for use inside a network namespace."""

import os
import subprocess
import sys

from tools.control_plane import ControlPlane
from tools.layout import KUBERNETES, ROOT, VENV


def scenario_environment(environment, pairing, folder, namespace):
    # The pairing's ansible-playbook comes before the one that is installed with Molecule.
    path = os.pathsep.join([str(pairing.ansible_bin), str(VENV / "bin"), environment["PATH"]])
    return {
        **environment,
        "PATH": path,
        "MOLECULE_GLOB": "molecule/*/molecule.yml",
        "SCENARIO_PYTHON": str(pairing.python),
        "SCENARIO_FOLDER": str(folder),
        "SCENARIO_NAMESPACE": namespace,
        "SCENARIO_KUBECONFIG": environment["KUBECONFIG"],
        "SCENARIO_KUBECTL": str(KUBERNETES / "kubectl"),
    }


def molecule(name, command="test"):
    return [VENV / "bin" / "molecule", "--base-config", ROOT / ".config/molecule/config.yml", command, "-s", name]


def run_scenario(command, environment):
    done = subprocess.run(
        command,
        cwd=ROOT,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stdout
    # Molecule also succeeds when it finds no checks.
    assert " passed" in done.stdout, done.stdout


if __name__ == "__main__":
    with ControlPlane(controllers=False) as plane:
        settings = {**os.environ, "SCENARIO_KUBECONFIG": str(plane.kubeconfig)}
        sys.exit(subprocess.run(molecule(sys.argv[1]), env=settings, check=False).returncode)
