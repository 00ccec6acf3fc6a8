"""Times our wait beside `helm upgrade --wait` on the emulated node, and counts the requests of releases that wait."""

from __future__ import annotations

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tests.support.proxy import Proxy
from tools import isolation, pairings
from tools.control_plane import ControlPlane
from tools.layout import DEV, ROOT
from tools.node import Node

_CHART = ROOT / "molecule" / "charts" / "pods"
_WATCHED = "/(pods|replicasets|deployments|events)"
Values = dict[str, Any]


class _Rig:
    def __init__(self, plane: ControlPlane, image: str, pairing: pairings.Pairing, folder: Path) -> None:
        self.plane, self.image, self.pairing, self.folder = plane, image, pairing, folder
        self._environment = isolation.environment(folder, pairing.helm, plane.kubeconfig)
        self._environment["PYTHONPATH"] = f"{DEV}:{pairing.module_path}"

    def module(self, name: str, arguments: Values) -> Values:
        command = [str(self.pairing.python), "-m", f"ansible_collections.chartlayers.helm.plugins.modules.{name}"]
        return dict(json.loads(self._run(command, json.dumps({"ANSIBLE_MODULE_ARGS": arguments})).stdout))

    def options(self, namespace: str, values: Values) -> Values:
        place = {"name": "app", "namespace": f"{namespace}-{self.pairing.major}", "create_namespace": True}
        return {**place, "chart": str(_CHART), "values": {"image": self.image, **values}}

    def ours(self, namespace: str, values: Values) -> str:
        result = self.module("helm_install", {**self.options(namespace, values), "fail_fast": True})
        return str(result.get("msg", "ready")).splitlines()[0]

    def plain(self, namespace: str, values: Values) -> str:
        options = self.options(namespace, values)
        command = [str(self.pairing.helm), "upgrade", "--install", "app", str(_CHART), "--values=-", "--wait"]
        command += ["--timeout=5m", "--create-namespace", f"--namespace={options['namespace']}"]
        done = self._run(command, json.dumps(options["values"]))
        return done.stderr.strip().splitlines()[-1] if done.returncode else "ready"

    def _run(self, command: list[str], text: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, input=text, env=self._environment, capture_output=True, text=True, check=False)


def _timed(deploy: Callable[[str, Values], str], namespace: str, values: Values) -> tuple[float, str]:
    started = time.monotonic()
    said = deploy(namespace, values)
    return time.monotonic() - started, said


def _failures(rigs: list[_Rig]) -> None:
    """All run at once, since Helm takes five minutes for each."""
    cases: dict[str, Values] = {
        "crash": {"script": "exit 3", "probe": "false"},
        "image": {"image": f"{rigs[0].image}0"},
    }
    jobs = [(rig, case, deploy) for rig in rigs for case in cases for deploy in (rig.ours, rig.plain)]
    for _, case, deploy in jobs:
        deploy(f"{case}-{deploy.__name__}", {"replicas": 0})
    with ThreadPoolExecutor(len(jobs)) as pool:
        results = pool.map(lambda job: _timed(job[2], f"{job[1]}-{job[2].__name__}", cases[job[1]]), jobs)
        for (rig, case, deploy), (seconds, said) in zip(jobs, results, strict=True):
            print(f"| {case} | {rig.pairing.helm_version} | {deploy.__name__} | {seconds:.1f} | {said} |", flush=True)


def _healthy(rigs: list[_Rig]) -> None:
    for rig in rigs:
        for probe in ("true", ""):
            times: dict[str, list[float]] = {"ours": [], "plain": []}
            for number in range(6):
                for deploy in (rig.ours, rig.plain):
                    values = {"script": f"sleep inf # {number}", "probe": probe}
                    seconds, said = _timed(deploy, f"healthy-{deploy.__name__}", values)
                    if said != "ready":
                        raise SystemExit(said)
                    times[deploy.__name__] += [seconds] if number else []  # the first may be an install
            for name, found in times.items():
                case, spread = f"healthy, {'with' if probe else 'no'} probe", f"{min(found):.1f} to {max(found):.1f}"
                print(f"| {case} | {rig.pairing.helm_version} | {name} | {statistics.median(found):.1f} | {spread} |")
        rig.plane.kubectl("delete", "deployments", "--all", "--all-namespaces")


def _requests(rigs: list[_Rig]) -> None:
    """The pods cannot be scheduled, so that the node need not run hundreds."""
    for rig in rigs:
        for replicas in (1, 10):
            options = rig.options(f"many-{replicas}", {"replicas": replicas, "podSpec": {"nodeSelector": {"a": "b"}}})
            for case, more in (("unchanged", {}), ("upgraded", {"values": {**options["values"], "script": "true"}})):
                stack = {"releases": [{"name": f"r{n}"} for n in range(30)], "parallel": 30}
                rig.module("helm_stack", {**stack, "defaults": options})
                with Proxy(rig.plane, rig.folder) as proxy:
                    waiting = {**options, **more, "wait": True, "timeout": 20}
                    rig.module("helm_stack", {**stack, "defaults": waiting, "kubeconfig": str(proxy.kubeconfig)})
                watched = (x for x in proxy.requests if x.method == "GET" and re.search(_WATCHED, x.url))
                counts = Counter("Helm" if x.agent.startswith("Helm") else "ours" for x in watched)
                print(f"| 30 {case}, {30 * replicas} pods | {rig.pairing.helm_version} | {dict(counts)} |", flush=True)
            rig.plane.kubectl("delete", "deployments", "--all", "--all-namespaces")


def main() -> None:
    cases = {"healthy": _healthy, "failures": _failures, "requests": _requests}
    parser = argparse.ArgumentParser(prog="./dev benchmark waiting", description=__doc__)
    parser.add_argument("--case", action="append", choices=cases, help="may be repeated (default: all)")
    chosen = parser.parse_args().case or cases
    with ControlPlane(for_node=True) as plane, Node(plane) as node, tempfile.TemporaryDirectory(prefix="w") as folder:
        rigs = [_Rig(plane, node.image, pairing, Path(folder)) for pairing in pairings.selected()]
        for name in chosen:
            cases[name](rigs)
            plane.kubectl("delete", "deployments", "--all", "--all-namespaces")


if __name__ == "__main__":
    main()
