"""A private folder for one run. Folders that killed runs left behind are swept."""

from __future__ import annotations

import fcntl
import itertools
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path


class Workspace:
    """The run holds a lock on its folder; the kernel frees it however the run ends."""

    def __init__(self, prefix: str = "chartlayers-run-", parent: str | None = None) -> None:
        self._prefix = prefix
        self.root = Path(tempfile.mkdtemp(prefix=f"{prefix}{os.urandom(4).hex()}", dir=parent))
        self.lock = os.open(self.root, os.O_RDONLY)
        fcntl.flock(self.lock, fcntl.LOCK_EX)
        (self.root / "locked").touch()
        self.run_id = self.root.name[len(self._prefix) :]
        self.dead_runs: set[str] = set()  # on this machine, as `sweep` found; their Leases need not run out first
        self._numbers = itertools.count(1)

    def sweep(self) -> None:
        """Removes the folders of dead runs, and notes their ids."""
        # A folder with no mark belongs to a run that is about to take its lock.
        for folder in self.root.parent.glob(f"{self._prefix}*"):
            with suppress(OSError):
                if folder.lstat().st_uid == os.geteuid() and (folder / "locked").exists():
                    _remove_unless_locked(folder)
                    self.dead_runs.add(folder.name[len(self._prefix) :])

    def folder(self) -> Path:
        path = self.root / str(next(self._numbers))
        path.mkdir(mode=0o700)
        return path

    def file(self, name: str, content: bytes) -> Path:
        path = self.folder() / name
        path.touch(mode=0o600)
        path.write_bytes(content)
        return path

    def close(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        os.close(self.lock)


def _remove_unless_locked(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        shutil.rmtree(folder, ignore_errors=True)
    finally:
        os.close(descriptor)
