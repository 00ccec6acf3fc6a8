"""A private copy of what check mode may not write, so that the preview is of the run that would follow.

A stage outlives the module that makes it, so no lock can tell whether it is in use, as it does for a `Workspace`.
The copy of /a/b is STAGE/a/b.
"""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_PREFIX = "chartlayers-stage-"
_LONGEST_PREVIEW = 6 * 3600


def staged(path: str, stage: str | None, originals: Iterable[str]) -> str:
    """Where to read `path`, when `stage` holds copies of `originals`."""
    if stage and any(Path(os.path.normpath(path)).is_relative_to(original) for original in originals):
        return stage + os.path.normpath(path)
    return path


class Stage:
    def __init__(self, owner: str) -> None:
        self._owner = owner
        self.root: str | None = None
        self.originals: list[str] = []

    def add(self, original: str) -> str:
        """Returns where the copy goes. A folder is copied; links are followed, or writes would pass through them."""
        self.root = self.root or tempfile.mkdtemp(prefix=f"{_PREFIX}{self._owner}-")
        self.originals.append(original)
        if os.path.isdir(original):
            shutil.copytree(original, self.root + original, ignore_dangling_symlinks=True)
            for folder, _, _ in os.walk(self.root):
                os.chmod(folder, 0o700)  # the copy of a read-only folder could not be removed
        return self.root + original

    def path(self, path: str) -> str:
        return staged(path, self.root, self.originals)


def owner_of(stage: str) -> str:
    return os.path.basename(stage).removeprefix(_PREFIX).partition("-")[0]


def sweep(finished: Iterable[str | None]) -> list[str]:
    """Removes this user's stages that are finished or old. Returns the others."""
    doomed, left = set(finished), []
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            status = folder.lstat()
            if status.st_uid != os.geteuid():
                continue
            if str(folder) in doomed or time.time() - status.st_mtime > _LONGEST_PREVIEW:
                shutil.rmtree(folder)
            else:
                left.append(str(folder))
    return left
