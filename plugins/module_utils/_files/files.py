"""Replaces files on the target so that no reader, and no killed run, sees half of one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from .._base.errors import Failure
from .._base.folder_lock import locked_folder


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Create the folder, and keep other runs of ours from writing in it."""
    try:
        with locked_folder(folder):
            yield
    except OSError as error:
        raise Failure(
            f'"{folder}" cannot be written: {error.strerror}: "{error.filename2 or error.filename or folder}". '
            "Use become, or choose a folder that this user may write (app_data_path in the roles)."
        ) from None


@contextmanager
def replacing(path: Path, draft: Path) -> Iterator[None]:
    """The block writes `draft`, which then takes the place of `path`. The caller holds `writing_in`."""
    draft.unlink(missing_ok=True)  # a killed run may have left it
    try:
        yield
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def replace_file(path: Path, content: IO[bytes], mode: int) -> None:
    """The caller holds `writing_in`. Nobody else can read the content before it has its mode."""
    draft = path.with_name(".chartlayers-draft")
    with replacing(path, draft):
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            shutil.copyfileobj(content, file)
        draft.chmod(mode)
