"""The target's side of the chart upload. It removes only files that an earlier upload put there."""

from __future__ import annotations

import hashlib
import io
import json
import tarfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from .files import replace_file, writing_in

RECORD = ".chartlayers-upload.json"


def signature(path: Path) -> str | None:
    if not path.is_file():
        return None
    content = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            content.update(block)
    return f"{path.stat().st_mode & 0o777:o}:{content.hexdigest()[:32]}"


class Upload:
    def __init__(self, folder: str, signatures: Mapping[str, str]) -> None:
        root = Path(folder)
        self._ours = _recorded(root)
        self.wanted = sorted(path for path, expected in signatures.items() if signature(root / path) != expected)
        self.stale = sorted(self._ours - signatures.keys())

    def apply(self, folder: str, archive: str | None) -> None:
        """`folder` is the one that was compared, or a copy of it. `archive` holds the wanted files."""
        root = Path(folder)
        with writing_in(root):
            _record(root, {*self._ours, *self.wanted})  # first, so that a killed upload's files are known as ours
            for path in self.stale:
                _remove(root, path)
            if archive:
                self._unpack(root, archive)
            _record(root, {*self._ours, *self.wanted} - {*self.stale})

    def _unpack(self, root: Path, archive: str) -> None:
        wanted = set(self.wanted)
        with tarfile.open(archive) as members:
            for member in members:
                content = members.extractfile(member)
                if content and member.name in wanted:
                    (root / member.name).parent.mkdir(parents=True, exist_ok=True)
                    replace_file(root / member.name, content, member.mode & 0o777)


def _recorded(root: Path) -> set[str]:
    """A damaged record claims nothing."""
    try:
        paths = json.loads((root / RECORD).read_bytes())["files"]
        return {path for path in paths if not Path(path).is_absolute() and ".." not in Path(path).parts}
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return set()


def _record(root: Path, paths: Iterable[str]) -> None:
    replace_file(root / RECORD, io.BytesIO(json.dumps({"files": sorted(paths)}, indent=0).encode()), 0o644)


def _remove(root: Path, path: str) -> None:
    if (root / path).is_file():
        (root / path).unlink()
    with suppress(OSError):  # at the first folder that holds something else
        for folder in list(Path(path).parents)[:-1]:
            (root / folder).rmdir()
