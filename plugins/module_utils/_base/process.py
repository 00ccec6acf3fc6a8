"""The one place that starts processes. None of them outlives this one."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
import subprocess
import termios
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from .errors import Failure
from .workspace import Workspace

PRIVATE_FOLDERS = ("KUBECACHEDIR", "HELM_CONTENT_CACHE", "TMPDIR")
# Leads the process group of our children. Its input ends when we die, even by SIGKILL, and it then kills the group.
_WATCHDOG = ("/bin/sh", "-c", "read line; kill -s KILL 0")
_MEANWHILE = 0.2  # seconds
Meanwhile = Callable[[], None]  # it is called again and again while a program runs, and stops it by failing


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


def program_digest(name: str | None) -> str | None:
    """Returns a digest of the program's file, or its name if there is no such file."""
    program = name and shutil.which(name)
    return hashlib.sha256(Path(program).read_bytes()).hexdigest() if program else name


def _join_without_terminal(group: int) -> None:
    """A program that asked for a passphrase at the terminal would stop its whole group for ever. Now it fails."""
    os.setpgid(0, group)
    with suppress(OSError):
        fcntl.ioctl(os.open("/dev/tty", os.O_RDWR), termios.TIOCNOTTY)  # the descriptor closes as the program starts


class ProcessGroup:
    """Its processes are killed together: on `stop`, or when this process dies."""

    def __init__(self, lock: int) -> None:
        """The watchdog shares `lock`, so that the run counts as alive until its children are killed."""
        self._lock = lock
        self._guard = threading.Lock()
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._stopped: str | None = None
        self._wake = threading.Event()
        self.cancelled: str | None = None

    def start(
        self, argv: Sequence[str], environment: Mapping[str, str], reads: bool = False, output: IO[bytes] | None = None
    ) -> subprocess.Popen[bytes]:
        with self._guard:
            self.pause(0)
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
                    stdin=subprocess.PIPE if reads else subprocess.DEVNULL,
                    stdout=output or subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    env=environment,
                    # Popen's process_group needs Python 3.11. System calls take no lock that a thread could hold.
                    preexec_fn=partial(_join_without_terminal, self._watchdog.pid),  # noqa: PLW1509
                )
            except OSError as error:
                raise Failure(f"{argv[0]} cannot be started: {error.strerror}. Install it again.") from None

    def pause(self, seconds: float) -> None:
        """The caller sleeps, but fails as soon as the group is stopped."""
        if self._wake.wait(seconds):
            raise Failure(str(self._stopped))

    def stop(self, reason: str) -> None:
        """Every process is killed, and from now on each start and pause fails with `reason`."""
        with self._guard:
            self._stopped = self._stopped or reason
            self._wake.set()
        self.kill()

    def cancel(self, reason: str) -> None:
        """The group is stopped, and its work may not even tidy up: see `Runner.fail_if_cancelled`."""
        self.cancelled = self.cancelled or reason
        self.stop(reason)

    def kill(self) -> None:
        """Every process is killed, but new ones may start."""
        with self._guard:
            if self._watchdog is not None:
                self._watchdog.communicate()
                self._watchdog = None


class Runner:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        # Caches go with the run, so that hosts on one machine share none and check mode leaves nothing behind.
        self.environment = {**os.environ, **{name: str(workspace.folder()) for name in PRIVATE_FOLDERS}}
        self._guard = threading.Lock()
        self._scopes = [ProcessGroup(workspace.lock)]
        self._current = ContextVar("scope", default=self._scopes[0])
        self._stopped: str | None = None

    @contextmanager
    def scope(self) -> Iterator[ProcessGroup]:
        """The calling thread's processes and pauses belong to a new group, which can be cancelled alone."""
        scope = ProcessGroup(self.workspace.lock)
        with self._guard:
            if self._stopped:
                raise Failure(self._stopped)
            self._scopes.append(scope)
        outer = self._current.set(scope)
        try:
            yield scope
        finally:
            self._current.reset(outer)
            scope.cancel("The work on this release has ended.")

    @property
    def is_stopped(self) -> bool:
        return self._stopped is not None

    def fail_if_cancelled(self) -> None:
        """A run that is only stopped passes, because it still has to tidy up."""
        if reason := self._current.get().cancelled:
            raise Failure(reason)

    def run(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str] | None = None,
        meanwhile: Meanwhile | None = None,
        given: bytes | None = None,
        output: Path | None = None,
        errors: bytearray | None = None,
    ) -> Output:
        """Either the program is `given` its input, or `meanwhile` is called again and again.

        If that fails, the processes of the caller's scope are killed. What it prints goes to any file `output`.
        `errors` is kept up to date with what it has written to stderr.
        """
        group = self._current.get()
        with output.open("wb") if output else nullcontext() as file:
            process = group.start(argv, {**self.environment, **(environment or {})}, given is not None, file)
        errors = bytearray() if errors is None else errors
        while True:
            try:
                stdout, errors[:] = process.communicate(given, timeout=_MEANWHILE if meanwhile else None)
                break
            except subprocess.TimeoutExpired as so_far:
                errors[:] = so_far.stderr or b""
            try:
                if meanwhile:
                    meanwhile()
            except Exception:
                group.kill()
                process.communicate()
                raise
        self.pause(0)
        return Output(process.returncode, (stdout or b"").decode(errors="replace"), errors.decode(errors="replace"))

    def pause(self, seconds: float) -> None:
        """The caller sleeps, but fails as soon as the run is stopped or its scope is cancelled."""
        self._current.get().pause(seconds)

    def stop(self, reason: str) -> None:
        """Every child is killed, in every scope. From now on each start fails with `reason`."""
        with self._guard:
            self._stopped = self._stopped or reason
            for scope in self._scopes:
                scope.stop(reason)
