"""Reads the files of a bundle, and accepts none that its index does not vouch for."""

from __future__ import annotations

import os
from pathlib import Path

from .._base.errors import Failure
from .._base.threads import in_parallel
from .._model.bundle import INDEX, BundleIndex
from .checksums import file_checksum

_LARGEST_INDEX = 64 * 2**20
_MOST_NAMED = 10


def read_index(place: Path) -> BundleIndex:
    """`place` is the bundle's folder, or a copy of its index."""
    file = place if place.is_file() else place / INDEX
    if not file.is_file():
        raise Failure(f'"{file}" does not exist on the target. Name the folder of a bundle whose build has finished.')
    with file.open("rb") as content:
        return BundleIndex.parse(content.read(_LARGEST_INDEX), str(file))


def require_checksum(index: BundleIndex, folder: Path, checksum: str | None) -> None:
    if checksum is not None and checksum.strip().lower() not in (index.checksum, index.checksum.partition(":")[2]):
        raise Failure(
            f'"{folder / INDEX}" has the checksum {index.checksum}, not "{checksum.strip()}". '
            "It belongs to another bundle, or was changed. Get the bundle that the checksum is for."
        )


def flaw(folder: Path, path: str, digest: str) -> str | None:
    """Says what is wrong with that file of the bundle."""
    file = folder.resolve() / path
    if os.path.realpath(file) != str(file):
        return "is behind a link"
    if not file.is_file():
        return "is missing"
    return None if f"sha256:{file_checksum(file)}" == digest else "is damaged"


def require_whole(folder: Path, files: dict[str, str]) -> None:
    found = in_parallel(lambda path: flaw(folder, path, files[path]), files)
    problems = [f'"{folder / path}" {problem}' for path, problem in zip(files, found) if problem]
    if problems:
        more = f"; and {len(problems) - _MOST_NAMED} more" if problems[_MOST_NAMED:] else ""
        raise Failure(f"The bundle is not whole: {'; '.join(problems[:_MOST_NAMED])}{more}. Copy these files again.")
