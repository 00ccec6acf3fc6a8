"""Does the controller's part of the chart upload."""

from __future__ import annotations

import os
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..module_utils._base.errors import Failure
from ..module_utils._files.git import was_created_by_us
from ..module_utils._files.upload import RECORD, signature
from ..module_utils._model.origin import GENERATED
from ._action import Action

_LEFT_OUT = (".git", RECORD)


def signatures(source: Path, dest: Path | None = None) -> dict[str, str | None]:
    """Return each file's signature by its path in `source`. Links are followed, as the host may lack their targets.

    `dest` is where the upload goes, if that may be this machine.
    """
    inner = dest.resolve() if dest and source.resolve() in dest.resolve().parents else None
    try:
        return {path: signature(source / path) for path in _walk(source, "", (), inner)}
    except OSError as error:
        raise Failure(
            f'The charts in "{source}" cannot be read: {error.strerror}: "{error.filename}". '
            "It must be a folder of readable files, without broken links."
        ) from None


def pack(source: Path, paths: Iterable[str], file: Path) -> None:
    file.touch(0o600)
    with tarfile.open(file, mode="w:gz", compresslevel=1, dereference=True) as archive:
        for path in paths:
            archive.add(source / path, path)


def send(action: Action, file: str) -> str:
    """Return where a module finds the file. That may be Ansible's folder on the target, which goes with the task."""
    connection = action._connection
    if connection.transport == "local" and not connection.become:
        return file
    folder = connection._shell.tmpdir or action._make_tmp_path()
    copy: str = connection._shell.join_path(folder, os.path.basename(file))
    action._transfer_file(file, copy)
    action._fixup_perms2((folder, copy), execute=False)
    return copy


def _walk(folder: Path, prefix: str, above: tuple[Path, ...], inner: Path | None) -> Iterator[str]:
    real = folder.resolve()
    if real in above:
        raise Failure(f'"{folder}" links to a folder that contains it, so the upload would never end. Remove the link.')
    for entry in list(os.scandir(folder)):
        if entry.name in _LEFT_OUT or (inner and _is_our_output(folder / entry.name, inner)):
            continue
        entry.stat()  # raises for a broken link
        if entry.is_dir():
            yield from _walk(folder / entry.name, f"{prefix}{entry.name}/", (*above, real), inner)
        elif entry.is_file():
            yield prefix + entry.name


def _is_our_output(path: Path, dest: Path) -> bool:
    """Where the working folder lies inside the source, each run would otherwise upload what the last one wrote."""
    if path.is_dir():
        return path.resolve() == dest or (path / RECORD).exists() or was_created_by_us(path)
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(GENERATED)) == GENERATED.encode()
