"""Waits for a plan's moment in a running playbook, and strikes."""

from __future__ import annotations

import math
import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tools import processes
from tools.control_plane import ControlPlane

from .plan import AFTER, BEFORE, DURING, KILL_HELM, KILL_MODULE, KILL_PLAYBOOK, OUTAGE, Plan

Playbook = subprocess.Popen[bytes]
_PATIENCE = 120


def strike(plan: Plan, playbook: Playbook, plane: ControlPlane) -> bool:
    """Returns False if the process ended before its moment, and nothing was done."""
    module = _appearance(playbook, _is_module)
    patience = plan.seconds if plan.phase == BEFORE else _PATIENCE
    helm = _appearance(playbook, lambda argv: _is_helm(argv, plan.operation), patience)
    if plan.phase != BEFORE:
        if helm is None:
            return False
        _follow(helm, plane, math.inf if plan.phase == AFTER else plan.writes)
    working = helm if plan.phase == DURING else module
    if module is None or working is None or not processes.arguments(working):
        return False
    if plan.fault == OUTAGE:
        plane.stop_apiserver()
        with suppress(subprocess.TimeoutExpired):
            playbook.wait(2)
        plane.start_apiserver()
    else:
        kill({KILL_HELM: [working], KILL_MODULE: [module], KILL_PLAYBOOK: processes.tree(playbook.pid)}[plan.fault])
    return True


def kill(pids: list[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def _follow(helm: int, plane: ControlPlane, writes: float) -> None:
    """Returns when the cluster has taken that many more writes, or Helm has ended."""
    counts = plane.write_counts()
    goal = next(counts) + writes
    while processes.arguments(helm) and next(counts) < goal:
        time.sleep(0.002)


def _appearance(playbook: Playbook, matches: Callable[[list[str]], bool], seconds: float = _PATIENCE) -> int | None:
    deadline = time.monotonic() + seconds
    while playbook.poll() is None and time.monotonic() < deadline:
        for pid in processes.tree(playbook.pid):
            if matches(processes.arguments(pid)):
                return pid
        time.sleep(0.02)
    return None


def _is_module(argv: list[str]) -> bool:
    return len(argv) == 2 and Path(argv[0]).name.startswith("python") and "AnsiballZ_" in argv[1]


def _is_helm(argv: list[str], command: str) -> bool:
    return argv[1:2] == [command] and Path(argv[0]).name == "helm" and not any("--dry-run" in word for word in argv)
