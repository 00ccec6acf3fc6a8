"""Finds the charts in a tree of folders and archives, reading no more than each Chart.yaml."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from .._base.archive import BrokenArchive, SizeLimit, read_archive
from .._base.errors import Failure
from .._base.yaml.reader import MAX_BYTES, read_document

_LARGEST_CHART = 512 * 2**20


class Source(NamedTuple):
    path: str
    name: str
    version: str
    is_folder: bool
    vendored: bool  # it lies in the charts/ folder of another chart


class FoundCharts(NamedTuple):
    sources: list[Source]
    problems: list[str]  # of what looks like a chart but cannot be read; it matters only if a chart is missed


def has_chart(tree: str, name: str) -> bool:
    """A chart too broken to tell its name counts by its path, so that no repository's chart silently replaces it."""
    for path, is_folder, vendored in _candidates(tree):
        if not vendored:
            try:
                found = _identify(path, is_folder, vendored).name == name
            except Failure:
                stem = os.path.basename(path).removesuffix(".tgz")
                found = stem == name or stem.rpartition("-")[0] == name or path == tree
            if found:
                return True
    return False


def find_charts(tree: str) -> FoundCharts:
    found = FoundCharts([], [])
    for candidate in _candidates(tree):
        try:
            found.sources.append(_identify(*candidate))
        except Failure as problem:
            found.problems.append(str(problem))
    return found


def _candidates(tree: str) -> Iterator[tuple[str, bool, bool]]:
    if os.path.isfile(tree):
        yield tree, False, False
    seen: set[tuple[str, bool]] = set()
    vendored: set[str] = set()
    for folder, folders, files in os.walk(tree, followlinks=True):
        is_chart, inside = "Chart.yaml" in files, folder in vendored
        # Links may loop. A link in charts/ must not hide the source that it points at.
        visit = (os.path.realpath(folder), inside)
        if visit in seen:
            folders.clear()
            continue
        seen.add(visit)
        folders[:] = sorted(name for name in folders if name[0] != "." and not (is_chart and name == "templates"))
        vendored.update(os.path.join(folder, name) for name in folders if inside or (is_chart and name == "charts"))
        if is_chart:
            yield folder, True, inside
        for name in sorted(files):
            if name.endswith((".tgz", ".tar.gz")) and name[0] != ".":
                yield os.path.join(folder, name), False, inside


def _identify(path: str, is_folder: bool, vendored: bool) -> Source:
    try:
        text = _folder_metadata(path) if is_folder else _archive_metadata(path)
    except (OSError, BrokenArchive) as error:
        raise Failure(f'"{path}" cannot be read as a chart ({error}).') from None
    metadata = read_document(text, f"Chart.yaml of {path}")
    if not isinstance(metadata, dict) or not metadata.get("name"):
        raise Failure(f'"{path}" has no Chart.yaml with a name.')
    return Source(path, str(metadata["name"]), str(metadata.get("version", "")), is_folder, vendored)


def _folder_metadata(path: str) -> bytes:
    with open(os.path.join(path, "Chart.yaml"), "rb") as file:
        return file.read(MAX_BYTES + 1)


def _archive_metadata(path: str) -> bytes:
    # A tree may also hold a bundle of images, which would take minutes to read.
    limit = SizeLimit(_LARGEST_CHART, f'"{path}" is too large to be a chart.')
    with open(path, "rb") as file:
        members = read_archive(file, limit, lambda name: name.partition("/")[2] == "Chart.yaml")
        return next((member.content for member in members if member.content is not None), b"")
