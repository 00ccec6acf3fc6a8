"""Reads a tar archive in memory, within a limit. Nothing is unpacked to disk."""

from __future__ import annotations

import gzip
import importlib
import posixpath
import tarfile
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple, cast

from .errors import Failure

_ENTRY_BYTES = 512  # what an entry costs beyond its content, so that empty files count too
_HEADER_BYTES, _SPARE_BYTES = 8192, 2**20
_OTHER_COMPRESSIONS = {b"BZh": "bz2", b"\xfd7z": "lzma"}
# tarfile does not check the numbers in a header, or how many headers extend each other.
_DAMAGE = (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError, OSError, ImportError)


class BrokenArchive(Failure):
    """The bytes are not a whole archive. The message gives only the cause."""


class SizeLimit:
    """Adds up the sizes of files, and fails with `message` once they pass the limit."""

    def __init__(self, limit: int, message: str) -> None:
        self._limit, self._message, self.used = limit, message, 0

    def add(self, size: int) -> None:
        self.used += size + _ENTRY_BYTES
        if self.used > self._limit:
            raise Failure(self._message)


class Member(NamedTuple):
    name: str
    content: bytes | None  # only a regular file that was wanted has any
    link: str | None  # the target of a link, from the top of the archive


def read_archive(
    file: IO[bytes], limit: SizeLimit, wanted: Callable[[str], bool] = bool, only_gzip: bool = True
) -> Iterator[Member]:
    """Yield the members in order. The caller decides what their names may be."""
    try:
        stream = _Rationed(_decompressed(file, only_gzip))
        with tarfile.open(fileobj=cast("IO[bytes]", stream), mode="r|") as archive:
            for member in archive:
                if member.size < 0:
                    raise BrokenArchive("a file has a negative size")
                limit.add(member.size)
                stream.allowed += member.size + _HEADER_BYTES
                content = archive.extractfile(member) if member.isfile() and wanted(member.name) else None
                folder = posixpath.dirname(member.name) if member.issym() else ""
                link = posixpath.join(folder, member.linkname) if member.issym() or member.islnk() else None
                yield Member(member.name, content.read() if content else None, link)
    except _DAMAGE as error:
        raise BrokenArchive(str(error)) from None


def _decompressed(file: IO[bytes], only_gzip: bool) -> Any:
    start = file.read(3)
    file.seek(0)
    if only_gzip or start.startswith(b"\x1f\x8b"):
        return gzip.open(file)
    # Python may be built without these modules.
    return importlib.import_module(_OTHER_COMPRESSIONS[start]).open(file) if start in _OTHER_COMPRESSIONS else file


class _Rationed:
    """Gives out only what the members so far account for, since tarfile reads a header of any length whole."""

    def __init__(self, file: Any) -> None:
        self._file, self.allowed = file, _SPARE_BYTES

    def read(self, size: int) -> bytes:
        try:
            data: bytes = self._file.read1(size)
        except Exception as error:  # each decompressor has errors of its own, and no code of ours runs in here
            raise BrokenArchive(str(error)) from None
        self.allowed -= len(data)
        if self.allowed < 0:
            raise BrokenArchive("its headers are too long")
        return data
