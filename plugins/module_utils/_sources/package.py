"""Writes a built chart as a folder with one archive for each dependency, and rewrites only what has changed."""

from __future__ import annotations

import gzip
import hashlib
import io
import json
import shutil
import tarfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Union

from .._base.errors import Failure
from .._base.folder_lock import locked_folder
from .._model.chart import Chart

Part = Union[bytes, Chart]
Record = dict[str, list[str]]  # for each file: the digest of its source, and of what was written

# Helm passes over a hidden file in charts/.
_RECORD = "charts/.chart_build.json"


def write_folder(chart: Chart, source: Path, folder: Path, check_mode: bool) -> list[str]:
    """Writes the chart that was built from `source`, and returns the files that changed."""
    real = folder.resolve()
    if real.is_relative_to(source.resolve()) or source.resolve().is_relative_to(real):
        raise Failure(f'The built chart "{folder}" would overlap its source "{source}". Choose a dest outside src.')
    parts = _parts(chart)
    if check_mode:
        return _outdated(real, parts)
    with locked_folder(real.parent):
        updated = _outdated(real, parts)
        if updated:
            _replace(real, parts, set(updated))
        return updated


def packed(chart: Chart) -> bytes:
    """Returns the archive that the chart was read from, or else a new one."""
    return next(iter(chart.package.values())) if chart.package else _content(chart)


def _parts(chart: Chart) -> dict[str, Part]:
    # The rules of .helmignore have been applied. Left in, one for *.tgz would hide the dependencies.
    files = {path: content for path, content in chart.files.items() if path != ".helmignore"}
    return {**files, **{f"charts/{folder}.tgz": subchart for folder, subchart in chart.subcharts.items()}}


def _digest(part: Part) -> str:
    return hashlib.sha256(part).hexdigest() if isinstance(part, bytes) else part.digest


@cache
def _content(part: Part) -> bytes:
    """The same chart always gives the same archive."""
    if isinstance(part, bytes):
        return part
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, inner in sorted(_parts(part).items()):
            content = _content(inner)
            header = tarfile.TarInfo(f"{part.name}/{path}")
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return gzip.compress(buffer.getvalue(), compresslevel=6, mtime=0)


def _read_record(folder: Path) -> Record:
    try:
        return {path: list(digests) for path, digests in json.loads((folder / _RECORD).read_bytes()).items()}
    except (FileNotFoundError, ValueError, TypeError, AttributeError):
        return {}


def _outdated(folder: Path, parts: Mapping[str, Part]) -> list[str]:
    """Return the files to write or remove."""
    if folder.exists() and not folder.is_dir():
        raise Failure(f'"{folder}" is a file, where the built chart should go. Move it, or choose another dest.')
    record = _read_record(folder)
    entries = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    present = {str(path.relative_to(folder)) for path in entries} - {_RECORD}
    foreign = sorted(present - record.keys())
    if foreign:
        raise Failure(
            f'"{folder}" holds files that chart_build did not write, such as "{foreign[0]}". '
            "Move them away, or choose another dest."
        )
    current = {
        path
        for path in present & parts.keys()
        if record[path] == [_digest(parts[path]), _digest((folder / path).read_bytes())]
    }
    return sorted({*present, *parts} - current)


def _replace(folder: Path, parts: Mapping[str, Part], outdated: set[str]) -> None:
    """Swap in a finished folder, so that no one ever finds a part of a chart."""
    new, old = (folder.with_name(f".{folder.name}.chart_build-{stage}") for stage in ("new", "old"))
    record = _read_record(folder)
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        (new / "charts").mkdir(parents=True)
        if folder.exists():
            shutil.copymode(folder, new)
        for path, part in parts.items():
            (new / path).parent.mkdir(parents=True, exist_ok=True)
            if path in outdated:
                (new / path).write_bytes(_content(part))
                record[path] = [_digest(part), _digest(_content(part))]
            else:
                shutil.copy2(folder / path, new / path)
        (new / _RECORD).write_text(json.dumps({path: record[path] for path in sorted(parts)}))
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    finally:
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)
