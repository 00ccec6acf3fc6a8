"""Does the controller's part of the chart upload, and knows the stages of previews that were killed."""

from __future__ import annotations

import os
import socket
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from ..module_utils._base.errors import Failure
from ..module_utils._files.stage import owner_of
from ..module_utils._files.upload import RECORD, signature
from ..module_utils._model.merge import digest
from ._action import Action, Result

_LEFT_OUT = (".git", RECORD)


def run_upload(action: Action, options: Mapping[str, Any]) -> Result:
    return action.run_module("chartlayers.helm._role_upload", options)


def signatures(source: Path) -> dict[str, str | None]:
    """Return each file's signature by its path in `source`. Links are followed, as the host may lack their targets."""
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


def this_run() -> str:
    """Name the owner of a stage: the ansible-playbook process, in whose children tasks run."""
    return f"{_controller()}.{os.getppid()}"


def is_abandoned(stage: str) -> bool:
    """Only the controller that made a stage can tell. The target sweeps the others by age."""
    controller, _, process = owner_of(stage).partition(".")
    if controller != _controller() or not process.isdecimal():
        return False
    try:
        os.kill(int(process), 0)
    except OSError:
        return True
    return False


def _controller() -> str:
    return digest([socket.gethostname(), os.getuid()])[:8]
