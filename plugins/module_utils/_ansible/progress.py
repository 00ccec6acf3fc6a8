"""The run's line to the action plugin: events go out through a file, and the end of the playbook comes in."""

from __future__ import annotations

import select
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._base.process import Runner
from .._base.text import one_line
from .controller import notes_in

_POLL = 0.25


class Progress:
    def __init__(self, options: Mapping[str, Any], runner: Runner) -> None:
        progress_id = notes_in(options).get("progress_id")
        self._path = runner.workspace.root / f"progress-{progress_id}" if progress_id else None
        self._runner = runner
        if self._path:
            self._path.touch()
            threading.Thread(target=self._stop_with_playbook, args=[self._path], daemon=True).start()

    def say(self, line: str) -> None:
        if self._path:
            with self._path.open("a", encoding="utf-8") as file:
                file.write(one_line(line) + "\n")

    def _stop_with_playbook(self, path: Path) -> None:
        """Left running, a Helm whose playbook is gone would hold the release against the next run until its timeout."""
        while not (_nobody_reads() or path.with_suffix(".stop").exists()):
            time.sleep(_POLL)
        self._runner.stop("The playbook has ended.")


def _nobody_reads() -> bool:
    """Says whether our output has lost its reader. Some builds of Python for macOS cannot tell."""
    if not hasattr(select, "poll"):
        return False
    output = select.poll()
    output.register(1, 0)
    return any(event & (select.POLLERR | select.POLLHUP) for _, event in output.poll(0))
