"""Does the target's part of the upload. It removes only files that an earlier upload found in its source."""

from __future__ import annotations

import io
import json
import secrets
import tarfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from .._base.errors import Failure
from .checksums import file_checksum
from .files import replace_file

RECORD = ".chartlayers-upload.json"


def signature(path: Path) -> str | None:
    return f"{path.stat().st_mode & 0o777:o}:{file_checksum(path)[:32]}" if path.is_file() else None


class Upload:
    def __init__(self, folder: str, signatures: Mapping[str, str]) -> None:
        """Compare the folder with the source. The caller holds the folder's lock until it has applied the result."""
        root = Path(folder)
        self._ours, self._source = _recorded(root), set(signatures)
        self.wanted = sorted(path for path, expected in signatures.items() if signature(root / path) != expected)
        self.stale = sorted(self._ours - signatures.keys())

    def apply(self, folder: str, archive: str | None) -> None:
        """`folder` is the one that was compared, or a copy of it. `archive` holds the wanted files."""
        root = Path(folder)
        root.mkdir(parents=True, exist_ok=True)
        _record(root, self._ours | self._source)  # first, so that a killed upload's files are known as ours
        for path in self.stale:
            _remove(root, path)
        missing = set(self.wanted) - (self._unpack(root, archive) if archive else set())
        if missing:
            raise Failure(
                f'"{root / min(missing)}" changed during the upload. Another run may be using the same folder. '
                "Run again, or give each run its own folder (app_data_path in the roles)."
            )
        _record(root, self._source)

    def record_equal_files(self, folder: str) -> None:
        """Count files that were there already as uploaded, so that they go when they leave the source."""
        if self._ours != self._source:
            with suppress(OSError):  # nothing could be removed from a read-only folder either
                _record(Path(folder), self._source)

    def _unpack(self, root: Path, archive: str) -> set[str]:
        wanted, written = set(self.wanted), set()
        with tarfile.open(archive) as members:
            for member in members:
                content = members.extractfile(member)
                if content and member.name in wanted:
                    (root / member.name).parent.mkdir(parents=True, exist_ok=True)
                    replace_file(root / member.name, content, member.mode & 0o777)
                    written.add(member.name)
        return written


def _recorded(root: Path) -> set[str]:
    """A damaged record claims nothing."""
    try:
        paths = json.loads((root / RECORD).read_bytes())["files"]
        return {path for path in paths if not Path(path).is_absolute() and ".." not in Path(path).parts}
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return set()


def _record(root: Path, paths: Iterable[str]) -> None:
    """No two records are alike, so a run can tell by the record's checksum that another has uploaded since."""
    record = {"upload": secrets.token_hex(8), "files": sorted(paths)}
    replace_file(root / RECORD, io.BytesIO(json.dumps(record, indent=0).encode()), 0o644)


def _remove(root: Path, path: str) -> None:
    if (root / path).is_file():
        (root / path).unlink()
    with suppress(OSError):  # at the first folder that holds something else
        for folder in list(Path(path).parents)[:-1]:
            (root / folder).rmdir()
