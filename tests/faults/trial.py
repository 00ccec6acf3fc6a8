"""One trial: prepare a release, strike its playbook, run that again, and inspect the cluster."""

from __future__ import annotations

import json
import secrets
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tools import isolation, processes
from tools.control_plane import ControlPlane

from . import verdict
from .plan import Plan
from .strike import Playbook, kill, strike

_LIMIT_SECONDS = 60
_ATTEMPTS = 5


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    left_behind: str
    seconds: float
    problems: list[str]


def run_trial(plan: Plan, plane: ControlPlane) -> Outcome:
    """An attempt whose process ended before its moment does not count, and is repeated."""
    for _ in range(_ATTEMPTS):
        with tempfile.TemporaryDirectory(prefix="fault-") as folder:
            attempt = _Attempt(plan, plane, Path(folder))
            outcome = attempt.run()
            if outcome:
                return outcome
            output = attempt.output()
    return Outcome(plan, "never struck", 0, [f"No fault could be placed. The last run said:\n{output}"])


class _Attempt:
    def __init__(self, plan: Plan, plane: ControlPlane, folder: Path) -> None:
        self._plan, self._plane, self._log = plan, plane, folder / "output"
        self._namespace = f"fault-{plan.seed}-{secrets.token_hex(2)}"
        self._env = isolation.environment(folder, plan.pairing.helm, plane.kubeconfig)
        self._env["ANSIBLE_PYTHON_INTERPRETER"] = str(plan.pairing.python)
        self._state = "absent" if plan.operation == "uninstall" else "present"

    def run(self) -> Outcome | None:
        self._plane.kubectl("create", "namespace", self._namespace)
        if self._plan.operation != "install" and not self._succeeds(
            self._start("present", "old", "--skip-tags=second")
        ):
            return Outcome(self._plan, "never struck", 0, [f"The first deployment failed:\n{self.output()}"])
        if self._plan.operation == "rollback":
            # rollback_on_failure makes Helm wait for the volume, which nothing here would bind.
            bound = ["--subresource=status", "--type=merge", '--patch={"status": {"phase": "Bound"}}']
            self._plane.kubectl("patch", "persistentvolumeclaim", "data", *bound, "--namespace", self._namespace)
        before = self._snapshot()

        self._trouble("create")
        victim = self._start(self._state, "new", "--skip-tags=second")
        struck = strike(self._plan, victim, self._plane)
        self._succeeds(victim)
        if not struck:
            return None
        self._trouble("delete")
        between = self._snapshot()

        start = time.monotonic()
        converged = self._succeeds(self._start(self._state, "new"))
        seconds, after = time.monotonic() - start, self._snapshot()
        problems = [] if converged else [f"The next run failed or took over {_LIMIT_SECONDS} s:\n{self.output()}"]
        problems += verdict.problems(self._state, before, between, after)
        return Outcome(self._plan, verdict.latest_status(between), seconds, problems)

    def output(self) -> str:
        return self._log.read_text()[-2000:]

    def _trouble(self, verb: str) -> None:
        if self._plan.operation == "rollback":
            self._plane.kubectl(verb, "configmap", "trouble", "--namespace", self._namespace)

    def _start(self, state: str, edition: str, *options: str) -> Playbook:
        variables = {
            "victim_namespace": self._namespace,
            "victim_state": state,
            "victim_edition": edition,
            "victim_rolls_back": self._plan.operation == "rollback" and edition == "new",
        }
        command = [
            str(self._plan.pairing.ansible_bin / "ansible-playbook"),
            str(Path(__file__).with_name("playbook.yml")),
        ]
        command += ["--inventory=localhost,", "--connection=local", "--extra-vars", json.dumps(variables), *options]
        with self._log.open("w") as log:
            return subprocess.Popen(command, env=self._env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def _succeeds(self, playbook: Playbook) -> bool:
        try:
            return playbook.wait(_LIMIT_SECONDS) == 0
        except subprocess.TimeoutExpired:
            kill(processes.tree(playbook.pid))
            playbook.wait()
            return False

    def _snapshot(self) -> verdict.Snapshot:
        """Leaves out what is being deleted."""
        return {
            f"{kind}/{item['metadata']['name']}": item["metadata"]
            for kind in ("ConfigMap", "Secret", "Service", "PersistentVolumeClaim")
            for item in self._plane.get(kind, namespace=self._namespace)["items"]
            if "deletionTimestamp" not in item["metadata"]
        }
