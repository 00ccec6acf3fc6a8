"""Opens the paths that a user names, as the earlier tasks of this run left them, or would have in a preview."""

from __future__ import annotations

import errno
import hashlib
import os
import stat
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
        self,
        witnesses: Mapping[str, Witness] | None = None,
        pending: Collection[str] = (),
        root: str = "",
        withheld: Collection[str] = (),
    ) -> None:
        """`witnesses` are by the file or folder that was written. Check mode has left the `pending` ones unwritten.

        What a pending path would hold lies below `root`, at its real path. The `withheld` paths are pending too, but
        the controller did not expect this task to open them.
        """
        self._real = {each: os.path.realpath(each) for each in (*(witnesses or ()), *pending, *withheld)}
        self._witnesses = {self._real[path]: witness for path, witness in (witnesses or {}).items()}
        self._pending, self._withheld = ({self._real[each] for each in paths} for paths in (pending, withheld))
        self._root = root
        self._first_seen: dict[Witness, _State | None] = {}
        self._spelt: dict[str, str] = {}  # how the user named each copy
        self.opened_withheld = False

    def path(self, given: str) -> str:
        """Returns where to open the file or folder."""
        if not given:
            return given
        spelt = self.original(os.path.abspath(given))
        path = self._resolved(spelt)
        if any(_overlap(path, each) for each in self._withheld):
            self.opened_withheld = True
            raise Failure(f'An earlier task would write "{spelt}", and this preview has not been told what.')
        for written, witness in self._witnesses.items():
            if _overlap(path, written) and witness not in self._first_seen:
                self._first_seen[witness] = _state(witness.path)
        if not any(_overlap(path, each) for each in self._pending):
            return self.original(given)
        if not any(is_within(path, each) for each in self._pending):
            self._link_the_rest(path)
        self._spelt[self._root + path] = spelt
        return self._root + path

    def program(self, given: str | None) -> str | None:
        """Returns where to start the program. A bare name stays, since it is looked for on PATH."""
        return self.path(os.path.expanduser(given)) if given and os.sep in given else given

    def original(self, path: str) -> str:
        copy = max((each for each in list(self._spelt) if is_within(path, each)), key=len, default=None)
        return self._spelt[copy] + path.removeprefix(copy) if copy else path.removeprefix(self._root)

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

    def _resolved(self, path: str) -> str:
        """Links give a file several names. An upload writes through those inside its folder, so they are left."""
        folder = max((each for each in self._real if is_within(path, each)), key=len, default=None)
        return self._real[folder] + path.removeprefix(folder) if folder else os.path.realpath(path)

    def _link_the_rest(self, folder: str) -> None:
        """Completes the copy of a folder that has something pending below it."""
        names = os.listdir(folder) if os.path.isdir(folder) else []
        for path in {os.path.join(folder, name) for name in names} - self._pending:
            if any(is_within(each, path) for each in self._pending):
                self._link_the_rest(path)
            else:
                with suppress(FileExistsError):
                    os.symlink(path, self._root + path)


def read_file(path: str | os.PathLike[str], limit: int) -> bytes:
    """Raises OSError also for what is larger than `limit`, and for a device or a pipe, which may never end."""
    status = os.stat(path)
    if not (stat.S_ISREG(status.st_mode) or os.fspath(path) == os.devnull):
        raise OSError(errno.EINVAL, "It is not a regular file", os.fspath(path))
    if status.st_size > limit:
        raise OSError(errno.EFBIG, f"It is larger than the limit of {limit >> 20} MiB", os.fspath(path))
    with open(path, "rb") as file:
        return file.read(limit)


def is_within(path: str, folder: str) -> bool:
    """Both paths are absolute and normal. A folder is within itself."""
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def _overlap(one: str, other: str) -> bool:
    return is_within(one, other) or is_within(other, one)


def _state(path: str) -> _State | None:
    try:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            return _State(hashlib.sha256(file.read()).hexdigest(), status.st_ino, status.st_mtime_ns)
    except FileNotFoundError:
        return None
