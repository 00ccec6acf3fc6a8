"""Keeps a private copy of what check mode may not write, so that the preview is of the run that would follow.

A stage outlives the module that makes it, so no lock can tell whether it is in use, as it does for a `Workspace`.
The copy of /a/b is STAGE/a/b.
"""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

_PREFIX = "chartlayers-stage-"
_ORIGINALS = ".chartlayers-originals.json"
_LONGEST_PREVIEW = 6 * 3600
_PATH_OPTIONS = (
    *(
        "chart",
        "chart_tree",
        "profile",
        "repo_ca_file",
        "repo_cert_file",
        "repo_key_file",
        "override_files",
        "umbrella_files",
    ),
    *("extra_args", "set_values", "value", "releases", "defaults", "templated_files", "path"),
)


class Stage:
    """Without a root, the stage holds nothing, and every path stands for itself."""

    def __init__(self, root: str | None) -> None:
        self.root = root or ""
        listing = Path(self.root, _ORIGINALS)
        self._originals: list[str] = json.loads(listing.read_bytes()) if root and listing.exists() else []

    @classmethod
    def create(cls, owner: str) -> Stage:
        return cls(tempfile.mkdtemp(prefix=f"{_PREFIX}{owner}-"))

    def add(self, original: str) -> str:
        """Return where the copy goes. A folder is copied, following links, or writes would pass through them."""
        original = os.path.normpath(original)
        self._originals.append(original)
        Path(self.root, _ORIGINALS).write_text(json.dumps(self._originals))
        if os.path.isdir(original):
            shutil.copytree(original, self.root + original, ignore_dangling_symlinks=True)
            for folder, _, _ in os.walk(self.root):
                os.chmod(folder, 0o700)  # the copy of a read-only folder could not be removed
        return self.root + original

    def path(self, path: str) -> str:
        """Return where to read `path`."""
        normal = os.path.normpath(path)
        return self.root + normal if any(map(Path(normal).is_relative_to, self._originals)) else path

    def with_copies(self, options: dict[str, Any]) -> dict[str, Any]:
        """Return the options of a release or a stack, with each staged path replaced by its copy's."""
        if not self._originals:
            return options
        checksums = {self.path(path): checksum for path, checksum in (options.get("checksums") or {}).items()}
        return {**self._moved(options), **({"checksums": checksums} if checksums else {})}

    def _moved(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._moved(item) if key in _PATH_OPTIONS else item for key, item in value.items()}
        if isinstance(value, list):
            return [self._moved(item) for item in value]
        if not isinstance(value, str):
            return value
        flag, equals, path = ("", "", value) if value.startswith("/") else value.partition("=")
        return flag + equals + self.path(path)


def owner_of(stage: str) -> str:
    return os.path.basename(stage).removeprefix(_PREFIX).partition("-")[0]


def sweep(finished: Iterable[str | None]) -> list[str]:
    """Remove this user's stages that are finished or old, and return the others."""
    doomed, left = set(finished), []
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            status = folder.lstat()
            if status.st_uid != os.geteuid():
                continue
            if str(folder) in doomed or time.time() - status.st_mtime > _LONGEST_PREVIEW:
                shutil.rmtree(folder)
            else:
                left.append(str(folder))
    return left
