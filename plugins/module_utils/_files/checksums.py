"""Checks that no other run replaces this run's files before they have been read."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._base.errors import Failure


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_checksum(path: Path) -> str:
    """The file is read in blocks, since it may be a layer of gigabytes."""
    content = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            content.update(block)
    return content.hexdigest()


@contextmanager
def unchanged_files(checksums: Mapping[str, Any]) -> Iterator[None]:
    """Fail unless each file has its checksum before the block, and is still the very same file after it."""
    before = {path: _state(path) for path in checksums}
    for path, state in before.items():
        if state is None or state[0] != checksums[path]:
            raise _replaced(path)
    yield
    for path, state in before.items():
        if _state(path) != state:
            raise _replaced(path)


def _state(path: str) -> tuple[str, int, int] | None:
    """The inode and the time expose a file that was replaced and then put back."""
    try:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            return checksum(file.read()), status.st_ino, status.st_mtime_ns
    except FileNotFoundError:
        return None


def _replaced(path: str) -> Failure:
    return Failure(
        f'"{path}" no longer has the checksum that this run expects, so nothing was deployed. Another run may be '
        "using the same files. Run again, or give each run its own folder (app_data_path in the roles)."
    )
