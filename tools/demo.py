"""Deploys examples/demo twice, and shows what the cluster received."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from . import isolation, provision
from .control_plane import ControlPlane
from .layout import ROOT
from .server import ServerError

_NAMESPACE = "chartlayers-demo"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev demo", description=f"{__doc__} With no option it uses a temporary control plane, and no other."
    )
    parser.add_argument("--kubeconfig", type=Path, help="deploy to this file's cluster instead")
    parser.add_argument("--context", help="deploy to this context of your kubeconfig instead")
    options = parser.parse_args()
    if options.kubeconfig and not options.kubeconfig.is_file():
        parser.error(f"--kubeconfig {options.kubeconfig} is not a file")
    helm = provision.helm("4.2.0")
    provision.kubernetes()

    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="demo-")))
        if options.kubeconfig or options.context:
            env = _with_users_access(isolation.environment(folder, helm), options.kubeconfig)
            _deploy(folder, env, options.context)
            removal = [str(helm), "uninstall", "hello", "--namespace", _NAMESPACE]
            removal += _option("--kubeconfig", options.kubeconfig) + _option("--kube-context", options.context)
            _say(f"The release is still in your cluster. To remove it:\n{shlex.join(removal)}")
        else:
            _say("Starting etcd and kube-apiserver on loopback. They store objects, but run no pods.")
            plane = cleanup.enter_context(ControlPlane(controllers=False))
            _deploy(folder, isolation.environment(folder, helm, plane.kubeconfig), None)
            _say("Stopping the control plane.")


def _with_users_access(isolated: dict[str, str], kubeconfig: Path | None) -> dict[str, str]:
    """A kubeconfig may name a login program, which needs the user's own HOME, PATH and variables."""
    env = {**os.environ, **{name: value for name, value in isolated.items() if name not in ("HOME", "KUBECONFIG")}}
    env["PATH"] += os.pathsep + os.environ["PATH"]
    if kubeconfig:
        env["KUBECONFIG"] = str(kubeconfig.resolve())
    # These would send the deployment to another cluster than the one that was named.
    return {name: value for name, value in env.items() if not name.startswith(("K8S_AUTH_", "HELM_KUBE"))}


def _deploy(folder: Path, env: dict[str, str], context: str | None) -> None:
    variables = {"app_data_path": str(folder / "hello"), **({"app_kube_context": context} if context else {})}
    playbook = [str(Path(sys.executable).with_name("ansible-playbook")), "chartlayers.helm.application"]
    playbook += ["--inventory", "examples/demo/inventory.yml", "--extra-vars", json.dumps(variables)]
    show = ["kubectl", "get", "configmap", "hello", "--namespace", _NAMESPACE, *_option("--context", context)]
    show += ['--output=go-template={{range $key, $value := .data}}{{$key}}: {{$value}}{{"\\n"}}{{end}}']
    for title, command in (
        ("Deploying three layers: base.yaml, production.yaml and the inventory.", playbook),
        ("The same run again changes nothing.", playbook),
        ("The ConfigMap that the cluster received:", show),
    ):
        _say(title)
        if subprocess.run(
            command, cwd=ROOT, env={**env, "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "no"}, check=False
        ).returncode:
            sys.exit("The demo stopped at the error above.")


def _option(name: str, value: object) -> list[str]:
    return [name, str(value)] if value else []


def _say(text: str) -> None:
    print(f"\n==> {text}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (provision.SetupError, ServerError) as error:
        sys.exit(str(error))
