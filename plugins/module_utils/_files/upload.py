"""Does the target's part of the upload. It removes only files that an earlier upload found in its source."""

from __future__ import annotations

import io
import json
import os
import tarfile
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from .._base.errors import Failure
from .checksums import file_checksum
from .files import replace_file, writing_in
from .git import create_ignored

RECORD = ".chartlayers-upload.json"


def signature(path: Path) -> str | None:
    return f"{path.stat().st_mode & 0o777:o}:{file_checksum(path)[:32]}" if path.is_file() else None


class Changes(NamedTuple):
    wanted: list[str]  # the files that differ from the source's
    stale: list[str]  # those that have left the source

    def remove_stale(self, root: Path) -> None:
        for path in self.stale:
            _remove(root, path)

    def unpack(self, root: Path, archive: str) -> None:
        """`archive` holds the files that were wanted when the controller asked."""
        missing = set(self.wanted)
        with tarfile.open(archive) as members:
            for member in members:
                content = members.extractfile(member)
                if content and member.name in missing:
                    (root / member.name).parent.mkdir(parents=True, exist_ok=True)
                    replace_file(root / member.name, content, member.mode & 0o777)
                    missing.remove(member.name)
        if missing:
            raise Failure(
                f'"{root / min(missing)}" changed during the upload. Another run may be using the same folder. '
                "Run again, or give each run its own folder (app_data_path in the roles)."
            )


def receive(
    folder: str, signatures: Mapping[str, str], archive: str | None, check_mode: bool
) -> tuple[Changes, tuple[str, str] | None]:
    """Bring the folder up to date with the source. If that needs a missing archive, only say what differs."""
    root, source = Path(folder), set(signatures)
    if archive:
        create_ignored(root)
    with writing_in(root) if root.is_dir() or archive else nullcontext():
        ours = _recorded(root)
        wanted = sorted(path for path, expected in signatures.items() if signature(root / path) != expected)
        changes = Changes(wanted, sorted(ours - source))
        if check_mode or (wanted and not archive):
            return changes, _witness(root)
        if any(changes):
            _record(root, ours | source)  # first, so that a killed upload's files are known as ours
            changes.remove_stale(root)
            if archive:
                changes.unpack(root, archive)
            _record(root, source)
        elif ours != source:  # files that were there already count as uploaded, and go when they leave the source
            with suppress(OSError):  # nothing could be removed from a read-only folder either
                _record(root, source)
        return changes, _witness(root)


def _witness(root: Path) -> tuple[str, str] | None:
    """Returns the fields of the folder's `Witness`."""
    record = root / RECORD
    return (str(record), file_checksum(record)) if record.is_file() else None


def _recorded(root: Path) -> set[str]:
    """A damaged record claims nothing."""
    try:
        paths = json.loads((root / RECORD).read_bytes())["files"]
        return {path for path in paths if not Path(path).is_absolute() and ".." not in Path(path).parts}
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return set()


def _record(root: Path, paths: Iterable[str]) -> None:
    """No two records are alike, so a run can tell by the record's checksum that another has uploaded since."""
    record = {"upload": os.urandom(8).hex(), "files": sorted(paths)}
    replace_file(root / RECORD, io.BytesIO(json.dumps(record, indent=0).encode()), 0o644)


def _remove(root: Path, path: str) -> None:
    if (root / path).is_file():
        (root / path).unlink()
    with suppress(OSError):  # at the first folder that holds something else
        for folder in list(Path(path).parents)[:-1]:
            (root / folder).rmdir()
