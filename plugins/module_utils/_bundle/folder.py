"""Writes the folder of a bundle. A file gets its name only when it is complete, so a killed build resumes."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._base.errors import Failure
from .._files.bundle_folder import flaw, read_index
from .._files.files import replacing, writing_in
from .._model.bundle import BLOBS, INDEX, BundleIndex, blob_path, digest_of

_DRAFTS = ".chartlayers-building"  # it also marks the folder of an unfinished first build as ours
_OURS = re.compile(rf"charts/.*-[0-9a-f]{{16}}\.tgz|{BLOBS}/[0-9a-f]{{64}}")


class BundleFolder:
    def __init__(self, root: Path) -> None:
        """Refuses a folder that holds anything but a bundle, since a build removes what the bundle no longer needs."""
        self.root, self._is_building = root.resolve(), False
        self.is_new = not (self.root / BLOBS).exists()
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
            self._is_building = True
            yield
            shutil.rmtree(self.root / _DRAFTS)

    def has(self, path: str, digest: str) -> bool:
        return flaw(self.root, path, digest) is None

    def manifest(self, digest: str) -> bytes | None:
        """Returns one that the bundle has, or that an unfinished build kept."""
        files = (self.root / path for path in (blob_path(digest), _kept(digest)))
        return next(
            (text for text in (x.read_bytes() for x in files if x.is_file()) if digest_of(text) == digest), None
        )

    def keep_manifest(self, text: bytes) -> None:
        """Registries limit how many manifests they hand out, so the next attempt must not ask again."""
        if self._is_building:
            (self.root / _kept(digest_of(text))).write_bytes(text)

    @contextmanager
    def draft(self, path: str) -> Iterator[Path]:
        """The block fills the file, which then takes its place."""
        file = self.root / _DRAFTS / os.path.basename(path)
        with replacing(self.root / path, file):
            yield file

    def scratch(self) -> Path:
        """Returns a new folder on the bundle's own disk, which goes when the build ends."""
        return Path(tempfile.mkdtemp(dir=self.root / _DRAFTS))

    def write(self, path: str, content: bytes) -> None:
        with self.draft(path) as file:
            file.write_bytes(content)

    def stale(self, index: BundleIndex) -> list[Path]:
        """Returns the files of earlier builds that `index` does not list."""
        found = {str(file.relative_to(self.root)) for x in ("charts", BLOBS) for file in (self.root / x).glob("*")}
        return [self.root / path for path in sorted(found - index.files.keys()) if _OURS.fullmatch(path)]


def _kept(digest: str) -> str:
    return f"{_DRAFTS}/manifest-{digest.partition(':')[2]}"
