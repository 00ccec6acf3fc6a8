"""Waits for a plan's moment in a running playbook, and strikes."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tools.control_plane import ControlPlane

from .. import processes
from .plan import KILL_HELM, KILL_MODULE, KILL_PLAYBOOK, OUTAGE, Plan

Playbook = subprocess.Popen[bytes]
_POLL = 0.01
# How long a process lives on this machine, learnt from the ones that ended before their moment.
_lifetimes: dict[tuple[int, str, bool], float] = {}


def strike(plan: Plan, playbook: Playbook, plane: ControlPlane) -> bool:
    """Returns False if the moment came too late, and nothing was done."""
    module = _appearance(playbook, _is_module)
    watched = _appearance(playbook, lambda argv: _is_helm(argv, plan.operation)) if plan.within_helm else module
    if not module or not watched or not _lives_to_the_moment(watched, plan):
        return False
    if plan.fault == OUTAGE:
        plane.stop_apiserver()
        with suppress(subprocess.TimeoutExpired):
            playbook.wait(2)
        plane.start_apiserver()
    else:
        kill({KILL_HELM: [watched], KILL_MODULE: [module], KILL_PLAYBOOK: processes.tree(playbook.pid)}[plan.fault])
    return True


def kill(pids: list[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def _lives_to_the_moment(pid: int, plan: Plan) -> bool:
    kind, start = (plan.pairing.major, plan.operation, plan.within_helm), time.monotonic()
    lifetime = _lifetimes.get(kind, 0.5 if plan.within_helm else 2.0)
    while processes.arguments(pid):
        if time.monotonic() - start >= plan.moment * lifetime:
            # Without growth, one quick process would keep all later moments early.
            _lifetimes[kind] = lifetime * 1.05
            return True
        time.sleep(_POLL / 4)
    _lifetimes[kind] = time.monotonic() - start
    return False


def _appearance(playbook: Playbook, matches: Callable[[list[str]], bool]) -> int | None:
    while playbook.poll() is None:
        for pid in processes.tree(playbook.pid):
            if matches(processes.arguments(pid)):
                return pid
        time.sleep(_POLL)
    return None


def _is_module(argv: list[str]) -> bool:
    return len(argv) == 2 and Path(argv[0]).name.startswith("python") and "AnsiballZ_helm_install" in argv[1]


def _is_helm(argv: list[str], command: str) -> bool:
    return argv[1:2] == [command] and Path(argv[0]).name == "helm" and not any("--dry-run" in word for word in argv)
