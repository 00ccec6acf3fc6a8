"""The one place that starts processes. None of them outlives this one."""

from __future__ import annotations

import os
import shutil
import subprocess
import threading
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .._errors import Failure

# Leads the process group of our children. Its input ends when we die, even by SIGKILL, and it then kills the group.
_WATCHDOG = ("/bin/sh", "-c", "read line; kill -s KILL 0")


class Output(NamedTuple):
    status: int
    stdout: str
    stderr: str


def find_program(name: str, given: str | None, option: str, beside: str | None = None) -> str:
    """`given` wins; otherwise the folder of the program `beside`, then PATH."""
    if given:
        found = shutil.which(os.path.expanduser(given))
        if not found:
            raise Failure(f'{option} "{given}" is not an executable file. Install {name} there, or correct the path.')
    else:
        found = (shutil.which(name, path=os.path.dirname(beside)) if beside else None) or shutil.which(name)
        if not found:
            raise Failure(f"{name} is not on the target's PATH. Install it, or set {option}.")
    return os.path.abspath(found)


class Runner:
    def __init__(self, lock: int) -> None:
        """The watchdog shares `lock`, so that the run counts as alive until its children are killed."""
        self.environment = dict(os.environ)
        self._lock = lock
        self._guard = threading.Lock()
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._stopped: str | None = None
        self._wake = threading.Event()

    def start(
        self, argv: Sequence[str], environment: Mapping[str, str] | None = None, cwd: Path | None = None
    ) -> subprocess.Popen[bytes]:
        with self._guard:
            if self._stopped:
                raise Failure(self._stopped)
            if self._watchdog is None:
                self._watchdog = subprocess.Popen(
                    _WATCHDOG,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    pass_fds=[self._lock],
                    preexec_fn=os.setpgrp,  # noqa: PLW1509
                )
            try:
                return subprocess.Popen(
                    argv,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    env={**self.environment, **(environment or {})},
                    cwd=cwd,
                    # Popen's process_group needs Python 3.11. One system call takes no lock that a thread could hold.
                    preexec_fn=partial(os.setpgid, 0, self._watchdog.pid),  # noqa: PLW1509
                )
            except OSError as error:
                raise Failure(f"{argv[0]} cannot be started: {error.strerror}. Install it again.") from None

    def run(self, argv: Sequence[str], environment: Mapping[str, str] | None = None) -> Output:
        process = self.start(argv, environment)
        stdout, stderr = process.communicate()
        if self._stopped:
            raise Failure(self._stopped)
        return Output(process.returncode, stdout.decode(errors="replace"), stderr.decode(errors="replace"))

    def pause(self, seconds: float) -> None:
        """Sleeps, but fails as soon as the run is stopped."""
        if self._wake.wait(seconds):
            raise Failure(str(self._stopped))

    def stop(self, reason: str) -> None:
        """Kills every child. From now on each start fails with `reason`."""
        with self._guard:
            self._stopped = self._stopped or reason
            self._wake.set()
            if self._watchdog is not None:
                self._watchdog.communicate()
                self._watchdog = None
