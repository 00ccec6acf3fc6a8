"""The controller's side of the chart upload."""

from __future__ import annotations

import os
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from ...module_utils._errors import Failure
from ...module_utils._role.upload import RECORD, signature

_LEFT_OUT = (".git", RECORD)


def signatures(source: Path) -> dict[str, str | None]:
    """Of every file, by its path inside `source`. Links are followed: their targets may be missing on the host."""
    try:
        return {path: signature(source / path) for path in _walk(source, "", ())}
    except OSError as error:
        raise Failure(
            f'app_helm_charts_install_directory cannot be read: {error.strerror}: "{error.filename}". '
            "It must be a folder of readable files, without broken links."
        ) from None


def pack(source: Path, paths: Iterable[str], file: IO[bytes]) -> None:
    with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1, dereference=True) as archive:
        for path in paths:
            archive.add(source / path, path)
    file.flush()


def _walk(folder: Path, prefix: str, above: tuple[Path, ...]) -> Iterator[str]:
    real = folder.resolve()
    if real in above:
        raise Failure(f'"{folder}" links to a folder that contains it, so the upload would never end. Remove the link.')
    for entry in list(os.scandir(folder)):
        if entry.name in _LEFT_OUT:
            continue
        entry.stat()  # raises for a broken link
        if entry.is_dir():
            yield from _walk(folder / entry.name, f"{prefix}{entry.name}/", (*above, real))
        elif entry.is_file():
            yield prefix + entry.name
