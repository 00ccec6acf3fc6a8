"""Names the stages of this playbook run, and knows those of runs that were killed."""

from __future__ import annotations

import os
import socket

from ...module_utils._role.stage import owner_of
from ...module_utils._values.merge import digest


def this_run() -> str:
    """Tasks run in children of the ansible-playbook process."""
    return f"{_controller()}.{os.getppid()}"


def is_abandoned(stage: str) -> bool:
    """Only the controller that made a stage can tell. The target sweeps the others by age."""
    controller, _, process = owner_of(stage).partition(".")
    if controller != _controller() or not process.isdecimal():
        return False
    try:
        os.kill(int(process), 0)
    except OSError:
        return True
    return False


def _controller() -> str:
    return digest([socket.gethostname(), os.getuid()])[:8]
