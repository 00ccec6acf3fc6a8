"""Keeps, on the target, the charts' archives that are too large for their release's record."""

from __future__ import annotations

import io
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from .._base.errors import Failure
from .._base.user_files import read_file
from .._model.archives import PREFIX
from .files import replace_file, writing_in

_UNUSED_FOR = 30 * 24 * 3600
_MOST_BYTES = 256 * 2**20


def cached_archive(key: str) -> bytes | None:
    """The caller checks the digest, so the folder need not be trusted."""
    with suppress(OSError):
        return read_file(_folder() / key, _MOST_BYTES)
    return None


def cache_archives(archives: Mapping[str, bytes]) -> None:
    """Also deletes old archives. A cache that cannot be written costs a download."""
    folder = _folder()
    if not (folder.is_absolute() and (archives or os.path.isdir(folder))):
        return
    with suppress(OSError, Failure):
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        with writing_in(folder):
            for key, content in archives.items():
                if cached_archive(key) == content:
                    (folder / key).touch()
                else:
                    replace_file(folder / key, io.BytesIO(content), 0o600)
            _delete_old(folder)


def _delete_old(folder: Path) -> None:
    """Those go that no deployment has used for a month, and those used longest ago once the cache is full."""
    found, total = {path: path.lstat() for path in folder.glob(f"{PREFIX}*")}, 0
    for path, status in sorted(found.items(), key=lambda pair: pair[1].st_mtime, reverse=True):
        total += status.st_size
        if total > _MOST_BYTES or status.st_mtime < time.time() - _UNUSED_FOR:
            path.unlink()


def _folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "chartlayers.helm", "charts")
