"""Shows the progress of a module while it works."""

from __future__ import annotations

import contextvars
import os
import secrets
import threading
from collections.abc import Mapping
from typing import Any

from ..module_utils._ansible.controller import with_notes
from ._compat import run_beside_module
from ._output import show_progress

_FIRST_LOOK, _INTERVAL = 2.0, 1.0  # seconds; an unchanged run is over before the first look


def run_with_progress(action: Any, module: str, options: Mapping[str, Any]) -> dict[str, Any]:
    if action._task.async_val:
        return dict(action.run_module(module, options))
    follower = _Follower(action)
    follower.start()
    try:
        return dict(action.run_module(module, with_notes(options, progress_id=follower.progress_id)))
    finally:
        follower.done.set()
        follower.join()


class _Follower(threading.Thread):
    """The thread reads the run's event file on the target. Ansible's async would add a second to every run."""

    def __init__(self, action: Any) -> None:
        super().__init__(daemon=True)
        self.progress_id = secrets.token_hex(8)
        self.done = threading.Event()
        self._action, self._prefix = action, f"[{action.variables.raw['inventory_hostname']}] "
        self._playbook = os.getppid()
        self._ansible_context = contextvars.copy_context()
        self._shown = 0

    def run(self) -> None:
        delay = _FIRST_LOOK
        while not self.done.wait(delay):
            delay = _INTERVAL
            self._ansible_context.run(self._look)

    def _look(self) -> None:
        # A worker outlives a playbook that is killed. Then it tells the module to stop.
        command = ': > "$f.stop"' if os.getppid() != self._playbook else 'cat "$f"'
        files = f'"${{TMPDIR:-/tmp}}"/chartlayers-run-*/progress-{self.progress_id}'
        output = run_beside_module(self._action, f'for f in {files}; do if [ -f "$f" ]; then {command}; fi; done')
        whole = [line.strip() for line in output.splitlines(keepends=True) if line.endswith("\n")]
        if whole[self._shown :] and not self._action._task.no_log:
            show_progress("\n".join(self._prefix + line for line in whole[self._shown :]))
        self._shown = max(self._shown, len(whole))
