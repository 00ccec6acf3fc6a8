"""Keeps, on the target, the charts' archives that are too large for their release's record."""

from __future__ import annotations

import io
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from .._base.errors import Failure
from .files import replace_file, writing_in

_UNUSED_FOR = 30 * 24 * 3600


def cached_archive(key: str) -> bytes | None:
    """The caller checks the digest, so the folder need not be trusted."""
    with suppress(OSError):
        return (_folder() / key).read_bytes()
    return None


def cache_archives(archives: Mapping[str, bytes]) -> None:
    """Also deletes those that no deployment has used for a month. A cache that cannot be written costs a download."""
    folder = _folder()
    if not (archives and folder.is_absolute()):
        return
    with suppress(OSError, Failure):
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        with writing_in(folder):
            for key, content in archives.items():
                if cached_archive(key) == content:
                    (folder / key).touch()
                else:
                    replace_file(folder / key, io.BytesIO(content), 0o600)
            for path in folder.iterdir():
                if path.stat().st_mtime < time.time() - _UNUSED_FOR:
                    path.unlink()


def _folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "chartlayers.helm", "charts")
