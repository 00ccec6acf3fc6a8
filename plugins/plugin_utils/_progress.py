"""The action of helm_install and helm_stack: runs the module, and shows its progress while it works."""

from __future__ import annotations

import contextvars
import copy
import os
import secrets
import threading
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action.normal import ActionModule as NormalAction
from ansible.utils.display import Display

from ..module_utils._errors import Failure
from ._foreign_defaults import refuse_foreign_cluster
from ._packing import quick_packing

_FIRST_LOOK, _INTERVAL = 2.0, 1.0  # seconds; an unchanged run is over before the first look


class FollowedAction(NormalAction):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        try:
            refuse_foreign_cluster(self._task, self._templar, self._connection.transport == "local")
        except Failure as failure:
            return {"failed": True, "msg": str(failure)}
        if self._task.async_val:
            return dict(super().run(tmp, task_vars))
        host = (task_vars or {}).get("inventory_hostname")
        follower = _Follower(self, f"[{host}] ")
        self._task.args = {**self._task.args, "progress_id": follower.progress_id}
        follower.start()
        try:
            with quick_packing():
                result = dict(super().run(tmp, task_vars))
        finally:
            follower.finish()
        table = result.get("summary") or []
        if len(table) > 2 and (result.get("changed") or result.get("failed")):
            follower.show(table)
        return result


class _Follower(threading.Thread):
    """Reads the run's event file over a connection of its own. Ansible's async would add a second to every run."""

    def __init__(self, action: FollowedAction, prefix: str) -> None:
        super().__init__(daemon=True)
        self.progress_id = secrets.token_hex(8)
        self._action, self._prefix = action, prefix
        self._playbook = os.getppid()
        self._context = contextvars.copy_context()
        self._done = threading.Event()
        self._shown = 0

    def run(self) -> None:
        delay = _FIRST_LOOK
        while not self._done.wait(delay):
            delay = _INTERVAL
            with suppress(AnsibleError, OSError):  # the module's own connection reports what matters
                self._context.run(self._look)

    def finish(self) -> None:
        self._done.set()
        self.join()

    def show(self, lines: list[str]) -> None:
        if lines and not self._action._task.no_log:
            Display().display("\n".join(self._prefix + line for line in lines))

    def _look(self) -> None:
        # A worker outlives a playbook that is killed. Then it tells the module to stop.
        orphaned = os.getppid() != self._playbook
        lines = self._on_event_file(': > "$f.stop"' if orphaned else 'cat "$f"').splitlines(keepends=True)
        whole = [line.strip() for line in lines if line.endswith("\n")]
        self.show(whole[self._shown :])
        self._shown = max(self._shown, len(whole))

    def _on_event_file(self, command: str) -> str:
        # Become plugins keep the state of the command in flight, so the copies.
        action = copy.copy(self._action)
        action._connection = copy.copy(action._connection)
        action._connection.become = copy.copy(action._connection.become)
        files = f'"${{TMPDIR:-/tmp}}"/chartlayers-run-*/progress-{self.progress_id}'
        script = f'for f in {files}; do if [ -f "$f" ]; then {command}; fi; done'
        shell = f"{action._compute_environment_string()} /bin/sh -c {action._connection._shell.quote(script)}"
        return str(action._low_level_execute_command(shell)["stdout"])
