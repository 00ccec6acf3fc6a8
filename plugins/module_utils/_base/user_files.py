"""Opens the paths that a user names, as the earlier tasks of this run left them, or would have in a preview."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

from .errors import Failure


class Witness(NamedTuple):
    """This file has another checksum once another run has written what it stands for."""

    path: str
    checksum: str


class _State(NamedTuple):
    """The inode and the time expose a file that was replaced and then put back."""

    checksum: str
    inode: int
    modified: int


class Files:
    """Ask `path` before you open a user's file, or hand it to a program."""

    def __init__(
        self, witnesses: Mapping[str, Witness] | None = None, pending: Collection[str] = (), root: str = ""
    ) -> None:
        """`witnesses` are by the file or folder that was written. Check mode has left the `pending` ones unwritten.

        What the pending /a/b would be lies in `root`/a/b.
        """
        self._witnesses, self._pending, self._root = witnesses or {}, pending, root
        self._first_seen: dict[Witness, _State | None] = {}

    def path(self, given: str) -> str:
        """Returns where to open the file or folder."""
        if not given:
            return given
        path = self.original(os.path.abspath(given))
        for written, witness in self._witnesses.items():
            if (is_within(path, written) or is_within(written, path)) and witness not in self._first_seen:
                self._first_seen[witness] = _state(witness.path)
        if any(is_within(path, each) for each in self._pending):
            return self._root + path
        if any(is_within(each, path) for each in self._pending):
            self._link_the_rest(path)
            return self._root + path
        return self.original(given)

    def program(self, given: str | None) -> str | None:
        """Returns where to start the program. A bare name stays, since it is looked for on PATH."""
        return self.path(os.path.expanduser(given)) if given and os.sep in given else given

    def original(self, path: str) -> str:
        return path.removeprefix(self._root)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Fails unless what was opened was this run's own, and still is. That also explains an error in the block."""
        try:
            yield
        finally:
            for witness, first in self._first_seen.items():
                if first is None or first.checksum != witness.checksum or _state(witness.path) != first:
                    raise Failure(
                        f'"{witness.path}" no longer has the checksum that this run gave it, so nothing was deployed. '
                        "Another run may be using the same files. Run again, or give each run its own folder "
                        "(app_data_path in the roles). If a task edits that file, make the edit a layer instead."
                    )

    def _link_the_rest(self, folder: str) -> None:
        """Completes the copy of a folder that has something pending below it."""
        names = os.listdir(folder) if os.path.isdir(folder) else []
        for path in {os.path.join(folder, name) for name in names} - {*self._pending}:
            if any(is_within(each, path) for each in self._pending):
                self._link_the_rest(path)
            else:
                with suppress(FileExistsError):
                    os.symlink(path, self._root + path)


def is_within(path: str, folder: str) -> bool:
    """Both paths are absolute and normal. A folder is within itself."""
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def _state(path: str) -> _State | None:
    try:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            return _State(hashlib.sha256(file.read()).hexdigest(), status.st_ino, status.st_mtime_ns)
    except FileNotFoundError:
        return None
