"""Stands between the collection and Helm. It notes each command line, orders parallel releases, and kills runs.

The collection finds a script in place of Helm. Before and after each command that writes, the script stops at a named
pipe until the conductor lets it go on.
"""

from __future__ import annotations

import errno
import os
import random
import shlex
import shutil
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .history import UNDO, Step

_SCRIPT = """#!/bin/sh
helm=%s folder=%s
printf '%%s\\n' "$*" >> "$folder/commands"
case "$* " in
"version --short ") [ -s "$folder/version" ] || "$helm" "$@" > "$folder/version"; exec cat "$folder/version" ;;
*" --dry-run"*) exec "$helm" "$@" ;;
"install "* | "upgrade "* | "rollback "* | "uninstall "* | "test "*) [ -d "$folder/stops" ] || exec "$helm" "$@" ;;
*) exec "$helm" "$@" ;;
esac
stop() { mkfifo "$folder/stops/$1" && read -r _ < "$folder/stops/$1"; }
stop "$2,before,$PPID,$$,$1"
"$helm" "$@"
status=$?
stop "$2,after,$PPID,$$,$1"
exit $status
"""
# A kill comes at the stop of this number, or while the command that follows it runs.
_KILLS = ((1, False), (1, True), (1, True), (2, False), (2, False), (3, False), (3, True), (4, False))
_EARLY_KILLS = _KILLS[:-2]  # An undo often has only one command.
# If no second release has reached its stop in so many seconds, the first one goes on alone.
_PATIENCE = 1.5


class _Stop(NamedTuple):
    release: str
    moment: str
    module: int  # The process ids of the module and of the script.
    script: int
    pipe: int
    command: str


def install(helm: Path, folder: Path) -> None:
    """Writes the script, as `folder`/helm."""
    folder.mkdir(exist_ok=True)
    (folder / "helm").write_text(_SCRIPT % (shlex.quote(str(helm)), shlex.quote(str(folder))))
    (folder / "helm").chmod(0o700)


class Conductor:
    """Conducts one run, inside a `with` block. `pending` returns the records of Helm's unfinished operations."""

    def __init__(self, folder: Path, step: Step | None, pending: Callable[[], set[str]]) -> None:
        self._folder, self._pending = folder, pending
        self._rng = random.Random(step.salt if step else 0)
        self._orders = bool(step and step.has("parallel"))
        # Most kills of an all-or-none run that is to fail wait for its way back.
        fails = bool(step and step.has("rollback_all") and any(map(step.failure, step.active)))
        self._counts_rollbacks = fails and self._rng.random() < 0.75
        kills = _EARLY_KILLS if self._counts_rollbacks or (step and step.action == UNDO) else _KILLS
        self._kill_at, self._amid = self._rng.choice(kills) if step and step.has("kill") else (0, False)
        self._waiting: list[_Stop] = []
        self._running: set[int] = set()
        self._latest = ""  # The release whose command ran last.
        self._stops, self._last_event = 0, time.monotonic()
        self._doomed: tuple[int, set[str]] | None = None  # The module, and what was pending before its command.
        self.killed, self.commands = False, ""

    def __enter__(self) -> Conductor:
        (self._folder / "commands").write_text("")
        if self._orders or self._kill_at:
            (self._folder / "stops").mkdir()
        return self

    def __exit__(self, *_: object) -> None:
        if self.killed:
            time.sleep(0.3)  # The module's watchdog has yet to kill Helm.
        shutil.rmtree(self._folder / "stops", ignore_errors=True)
        for stop in self._waiting:
            os.close(stop.pipe)
        self.commands = (self._folder / "commands").read_text()

    def look(self) -> None:
        """Call it again and again while the run lasts."""
        if self.killed or not (self._orders or self._kill_at):
            return
        for path in sorted((self._folder / "stops").iterdir()):
            if not self.killed and (stop := _reached(path)):
                self._arrive(stop)
        if self._doomed and not self.killed and self._pending() - self._doomed[1]:
            self._kill(self._doomed[0])
        for stop in self._next():
            self._waiting.remove(stop)
            if stop.moment == "before":
                self._running.add(stop.script)
            os.close(stop.pipe)

    def _arrive(self, stop: _Stop) -> None:
        self._last_event = time.monotonic()
        self._waiting.append(stop)
        self._running.discard(stop.script)
        if self._counts_rollbacks and stop.command != "rollback":
            return
        self._stops += 1
        if self._doomed or (self._stops == self._kill_at and not self._amid):
            self._kill(stop.module)
        elif self._stops == self._kill_at:
            self._doomed = stop.module, self._pending()

    def _next(self) -> list[_Stop]:
        """One command runs at a time, so that a history repeats. Now and then two run at once."""
        if self.killed:
            return []
        ended = [stop for stop in self._waiting if stop.moment == "after"]
        if ended or not self._orders:
            return ended or [*self._waiting]
        self._running = set(filter(_is_alive, self._running))  # The collection kills a Helm that it gives up on.
        all_here = len(self._waiting) > 1 or time.monotonic() - self._last_event > _PATIENCE
        if self._running or not (self._waiting and all_here):
            return []
        if self._rng.random() < 0.1:
            return [*self._waiting]
        # Releases that take turns get in each other's way more than one that runs to its end.
        stops = sorted(self._waiting)
        (chosen,) = self._rng.choices(stops, [1 if stop.release == self._latest else 4 for stop in stops])
        self._latest = chosen.release
        return [chosen]

    def _kill(self, module: int) -> None:
        os.kill(module, signal.SIGKILL)
        self.killed = True


def _reached(path: Path) -> _Stop | None:
    try:
        pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
    except OSError as error:
        if error.errno == errno.ENXIO:  # The script has yet to open it.
            return None
        raise
    path.unlink()
    release, moment, module, script, command = path.name.split(",")
    return _Stop(release, moment, int(module), int(script), pipe, command)


def _is_alive(process: int) -> bool:
    try:
        os.getpgid(process)
    except ProcessLookupError:
        return False
    return True
