"""Writes the folder of a bundle. A file gets its name only when it is complete, so a killed build resumes."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .._base.errors import Failure
from .._files.bundle_folder import flaw, read_index
from .._files.files import writing_in
from .._model.bundle import BLOBS, INDEX, BundleIndex, blob_path

_DRAFTS = ".chartlayers-building"  # it also marks the folder of an unfinished first build as ours
_OURS = re.compile(rf"charts/.*-[0-9a-f]{{16}}\.tgz|{BLOBS}/[0-9a-f]{{64}}")


class BundleFolder:
    def __init__(self, root: Path) -> None:
        """Refuses a folder that holds anything but a bundle, since a build removes what the bundle no longer needs."""
        self.root = root.resolve()
        if self.root.exists() and not self.root.is_dir():
            raise Failure(f'dest "{root}" is a file. Name a folder for the bundle.')
        taken = [name for name in (INDEX, "charts", "images") if os.path.lexists(self.root / name)]
        if taken and not (self.root / _DRAFTS).is_dir():
            try:
                read_index(self.root)
            except Failure as error:
                raise Failure(
                    f'dest "{root}" holds "{taken[0]}", but no bundle: {error} Or choose another dest.'
                ) from None
        for path in ("charts", BLOBS):
            if os.path.realpath(self.root / path) != str(self.root / path):
                raise Failure(f'"{root / path}" is behind a link. Put a real folder there, or choose another dest.')

    @contextmanager
    def building(self) -> Iterator[None]:
        """Other builds wait until the block ends."""
        with writing_in(self.root):
            for path in (_DRAFTS, "charts", BLOBS):
                (self.root / path).mkdir(parents=True, exist_ok=True)
            yield
            shutil.rmtree(self.root / _DRAFTS)

    def has(self, path: str, digest: str) -> bool:
        return flaw(self.root, path, digest) is None

    def small_blob(self, digest: str) -> bytes | None:
        return (self.root / blob_path(digest)).read_bytes() if self.has(blob_path(digest), digest) else None

    @contextmanager
    def draft(self, path: str) -> Iterator[Path]:
        """The block fills the file, which then takes its place."""
        file = self.root / _DRAFTS / os.path.basename(path)
        try:
            yield file
            file.replace(self.root / path)
        finally:
            with suppress(FileNotFoundError):
                file.unlink()

    def write(self, path: str, content: bytes) -> None:
        with self.draft(path) as file:
            file.write_bytes(content)

    def stale(self, index: BundleIndex) -> list[Path]:
        """Returns the files of earlier builds that `index` does not list."""
        found = {str(file.relative_to(self.root)) for x in ("charts", BLOBS) for file in (self.root / x).glob("*")}
        return [self.root / path for path in sorted(found - index.files.keys()) if _OURS.fullmatch(path)]
