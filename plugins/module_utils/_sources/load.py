"""Reads a chart from a folder or an archive, taking the files that Helm would take."""

from __future__ import annotations

import codecs
import io
import os
import posixpath
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from pathlib import Path

from .._base.archive import BrokenArchive, SizeLimit, read_archive
from .._base.errors import Failure
from .._base.user_files import read_file
from .._files.git import EVERYTHING
from .._files.upload import RECORD
from .._model.chart import Chart
from .ignore import IgnoreRules

MAX_BYTES = 512 * 2**20
MAX_NESTING = 20


def load_chart(path: str) -> Chart:
    loader = _Loader(path)
    try:
        parts = () if os.path.isdir(path) else (Path(path), *filter(Path.is_file, [Path(f"{path}.prov")]))
        package = {part.name: read_file(part, MAX_BYTES) for part in parts}
        files = loader.archive(package[parts[0].name], path) if parts else loader.folder(Path(path))
    except OSError as error:
        raise Failure(
            f'Chart "{path}" cannot be read: {error.strerror}: "{error.filename}". Correct the path or its permissions.'
        ) from None
    chart = loader.assemble(files, path)
    return Chart(chart.files, chart.subcharts, os.path.abspath(path), package or None)


def assemble(files: Mapping[str, bytes], name: str) -> Chart:
    """Returns a chart from its files by path, as `Chart.paths` gives them. `name` is for messages."""
    return _Loader(name).assemble(files, name)


def free_folder(subchart: Chart, taken: Container[str]) -> str:
    """Returns a name under charts/ that Helm neither passes over nor takes for an archive."""
    folder = f"x{subchart.name}" if subchart.name.startswith(("_", ".")) else subchart.name
    while folder in taken or folder.endswith((".tgz", ".prov")):
        folder += "-"
    return folder


def _is_bookkeeping(path: str, content: bytes) -> bool:
    """An upload leaves these files in its folder, which may be a chart or a part of one."""
    return posixpath.basename(path) == RECORD or content == EVERYTHING.encode()


class _Loader:
    def __init__(self, name: str) -> None:
        self._name = name
        self._limit = SizeLimit(
            MAX_BYTES,
            f'Chart "{name}" holds more than the limit of {MAX_BYTES >> 20} MiB. '
            "List what Helm does not need in its .helmignore.",
        )
        # An umbrella holds the same library hundreds of times. Keep each text and each chart once.
        self._texts: dict[bytes, bytes] = {}
        self._archives: dict[bytes, tuple[dict[str, bytes], int]] = {}
        self._charts: dict[frozenset[tuple[str, bytes]], Chart] = {}

    def _keep(self, content: bytes) -> bytes:
        content = content.removeprefix(codecs.BOM_UTF8)
        return self._texts.setdefault(content, content)

    def folder(self, root: Path) -> dict[str, bytes]:
        if not (root / "Chart.yaml").exists():
            raise Failure(f'"{root}" has no Chart.yaml. Name the folder of the chart itself.')
        ignore = root / ".helmignore"
        rules = IgnoreRules(ignore.read_text("utf-8-sig", "replace") if ignore.exists() else "")
        return {path: text for path, text in self._walk(str(root), "", rules) if not _is_bookkeeping(path, text)}

    def _walk(self, folder: str, prefix: str, rules: IgnoreRules) -> Iterator[tuple[str, bytes]]:
        with os.scandir(folder) as listing:
            entries = list(listing)
        for entry in entries:
            if rules.ignores(prefix + entry.name, entry.is_dir()):
                continue
            self._limit.add(entry.stat().st_size)
            if entry.is_dir():
                yield from self._walk(entry.path, f"{prefix}{entry.name}/", rules)
            elif entry.is_file():
                with open(entry.path, "rb") as file:
                    yield prefix + entry.name, self._keep(file.read())

    def archive(self, content: bytes, name: str) -> dict[str, bytes]:
        files = {}
        try:
            for member in read_archive(io.BytesIO(content), self._limit):
                path = posixpath.normpath(member.name.replace("\\", "/").partition("/")[2])
                if path.startswith("/") or ".." in path.split("/"):
                    raise Failure(f'"{member.name}" in "{name}" leaves the chart. Make it with "helm package".')
                if member.content is not None and path != ".":
                    files[path] = self._keep(member.content)
        except BrokenArchive as error:
            raise Failure(f'"{name}" is not a chart archive ({error}). Make it with "helm package".') from None
        return files

    def _nested_archive(self, content: bytes, name: str) -> dict[str, bytes]:
        if content in self._archives:
            self._limit.add(self._archives[content][1])
        else:
            before = self._limit.used
            self._archives[content] = self.archive(content, name), self._limit.used - before
        return self._archives[content][0]

    def assemble(self, files: Mapping[str, bytes], name: str, depth: int = 0) -> Chart:
        if depth > MAX_NESTING:
            raise Failure(f'Chart "{self._name}" nests subcharts past the limit of {MAX_NESTING}. Flatten it.')
        key = frozenset(files.items())
        if key not in self._charts:
            own, entries = self._sort(files, name)
            subcharts: dict[str, Chart] = {}
            for entry, content in sorted(entries.items()):
                subchart = self.assemble(content, f"{name}/charts/{entry}", depth + 1)
                folder = free_folder(subchart, {*entries, *subcharts}) if entry.endswith(".tgz") else entry
                subcharts[folder] = subchart
            self._charts[key] = Chart(own, subcharts)
        return self._charts[key]

    def _sort(self, files: Mapping[str, bytes], name: str) -> tuple[dict[str, bytes], dict[str, dict[str, bytes]]]:
        """Returns the chart's own files, and those of each entry under charts/."""
        if "Chart.yaml" not in files:
            raise Failure(f'"{name}" has no Chart.yaml. Add one, or move it out of the chart.')
        own: dict[str, bytes] = {}
        entries: dict[str, dict[str, bytes]] = defaultdict(dict)
        for path, content in files.items():
            entry, _, rest = path.removeprefix("charts/").partition("/")
            if not path.startswith("charts/") or (not rest and entry.endswith(".prov")):
                own[path] = content
            elif entry.startswith(("_", ".")):
                continue
            elif entry.endswith(".tgz"):
                entries[entry] = self._nested_archive(content, f"{name}/{path}")
            else:
                entries[entry][rest] = content
        return own, entries
