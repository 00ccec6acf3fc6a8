"""Profiles in the format of ONAP multicloud: a values file, and files that replace or join the chart's."""

from __future__ import annotations

import codecs
import os
import posixpath
from collections.abc import Callable
from typing import Any

from .._base.archive import BrokenArchive, SizeLimit, read_archive
from .._base.errors import Failure
from .._base.yaml.reader import read_stream
from .._model.chart import Chart
from .._model.layers import Layer

MAX_BYTES = 64 * 2**20
_MAX_LINKS = 8
_MANIFEST = "manifest.yaml"


def apply_profile(path: str, chart: Chart) -> tuple[Chart, Layer]:
    """Return the chart with the profile's files in it, and the profile's values."""
    try:
        profile = _Profile(os.path.abspath(path))
        values_file, resources = _read_manifest(profile.read(_MANIFEST), f"{profile.path}/{_MANIFEST}")
        values = Layer(f"{profile.path}/{values_file}", profile.read(values_file) if values_file else b"")
        values.documents(3)  # refuse a broken file now
        folders = (chart.name, os.path.basename(chart.origin or ""))
        for source, target in resources:
            label = f'chartpath "{target}" of profile "{profile.path}"'
            content = profile.read(source).removeprefix(codecs.BOM_UTF8)  # as Helm loads a chart's files
            chart = _with_file(chart, _from_chart_root(target, folders, label), content, label)
    except OSError as error:
        raise Failure(
            f'Profile "{path}" cannot be read: {error.strerror}: "{error.filename}". '
            "Give a folder or a .tar.gz on the target, and check its permissions."
        ) from None
    return chart, values


class _Profile:
    """Reads a profile's files by name. An archive is read in memory, never unpacked."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._limit = SizeLimit(
            MAX_BYTES,
            f'Profile "{path}" holds more than the limit of {MAX_BYTES >> 20} MiB unpacked. '
            "Remove what the chart does not need.",
        )
        self._files: dict[str, bytes] = {}
        self._links: dict[str, str] = {}
        self._find: Callable[[str], bytes | None] = self._in_folder
        if not os.path.isdir(path):
            self._find = self._in_archive
            self._load_archive()

    def read(self, name: str) -> bytes:
        content = self._find(self._inside(name, f'The path "{name}"'))
        if content is None:
            fix = 'Put it at the top; pack with "tar -czf FILE -C FOLDER ."' if name == _MANIFEST else "Add it"
            raise Failure(f'Profile "{self.path}" has no file "{name}". {fix}, or correct the path.')
        return content

    def _inside(self, path: str, what: str) -> str:
        path = posixpath.normpath(path)
        if _leaves(path):
            raise Failure(f'{what} leaves profile "{self.path}". Keep all its files inside it, with relative paths.')
        return path

    def _in_folder(self, name: str) -> bytes | None:
        root = os.path.realpath(self.path)
        path = os.path.realpath(os.path.join(root, name))
        self._inside(os.path.relpath(path, root), f'The link "{name}"')
        if not os.path.isfile(path):
            return None
        self._limit.add(os.path.getsize(path))
        with open(path, "rb") as file:
            return file.read()

    def _in_archive(self, name: str) -> bytes | None:
        for _hop in range(_MAX_LINKS):
            name = self._links.get(name, name)
        return self._files.get(name)

    def _load_archive(self) -> None:
        try:
            with open(self.path, "rb") as file:
                for member in read_archive(file, self._limit, only_gzip=False):
                    name = self._inside(member.name, f'The member "{member.name}"')
                    if member.link is not None:
                        self._links[name] = self._inside(member.link, f'The link "{member.name}"')
                    elif member.content is not None:
                        self._files[name] = member.content
        except BrokenArchive:
            raise Failure(
                f'Profile "{self.path}" is neither a folder nor a whole .tar.gz. '
                'Pack it with "tar -czf FILE -C FOLDER .".'
            ) from None


def _leaves(normal_path: str) -> bool:
    return normal_path.partition("/")[0] in ("", "..")


def _read_manifest(text: bytes, name: str) -> tuple[str, list[tuple[str, str]]]:
    """Return the name of the values file, and each (filepath, chartpath)."""
    documents = [document for document in read_stream(text, name).documents if document is not None]
    if len(documents) > 1:
        raise Failure(f"{name} holds several documents. Join them into one.")
    manifest = _section(documents[0] if documents else None, ("version", "type"), name)
    if str(manifest.get("version")).lower() != "v1":
        found = f'the unknown version "{manifest["version"]}"' if "version" in manifest else "no version"
        raise Failure(f'{name} has {found}. Write "version: v1".')
    content = _section(manifest.get("type"), ("values", "configresource"), f"{name}: type")
    entries = content.get("configresource") or []
    if not isinstance(entries, list):
        raise Failure(f'{name}: type.configresource is not a list. Start each entry with "- filepath:".')
    resources = []
    for index, entry in enumerate(entries):
        label = f"{name}: type.configresource[{index}]"
        paths = _section(entry, ("filepath", "chartpath"), label)
        resources.append((_path(paths, "filepath", label), _path(paths, "chartpath", label)))
    return _path(content, "values", f"{name}: type") if content.get("values") else "", resources


def _section(value: Any, keys: tuple[str, ...], label: str) -> dict[str, Any]:
    if not isinstance(value, (dict, type(None))):
        raise Failure(f"{label} is not a map. Give it the keys {' and '.join(keys)}.")
    for key in value or ():
        if key.lower() not in keys:
            raise Failure(f'{label} has the unknown key "{key}". Its keys are {" and ".join(keys)}.')
    return {key.lower(): item for key, item in (value or {}).items()}


def _path(section: dict[str, Any], key: str, label: str) -> str:
    path = section.get(key)
    if not isinstance(path, str) or not path or "\0" in path:
        raise Failure(f"{label}.{key} is not a path. Give one file's relative path.")
    return path


def _from_chart_root(chartpath: str, folders: tuple[str, str], label: str) -> str:
    path = posixpath.normpath(chartpath)
    if _leaves(path) or ".." in chartpath.split("/"):
        raise Failure(f'{label} leaves the chart. Write it as "{folders[0]}/templates/FILE", with no "..".')
    folder, _slash, rest = path.partition("/")
    if not rest or folder not in folders:
        raise Failure(f'{label} names no file in this chart. Start it with "{folders[0]}/".')
    return rest


def _with_file(chart: Chart, path: str, content: bytes, label: str) -> Chart:
    if path.partition("/")[0] == "charts":
        folder, _slash, rest = path.removeprefix("charts/").partition("/")
        if not rest or folder not in chart.subcharts:
            known = ", ".join(chart.subcharts) or "none"
            raise Failure(f'{label} names no file in a subchart of "{chart.name}". Its subcharts are: {known}.')
        subchart = _with_file(chart.subcharts[folder], rest, content, label)
        return Chart(chart.files, {**chart.subcharts, folder: subchart})
    if any(other.startswith(f"{path}/") or path.startswith(f"{other}/") for other in chart.files):
        raise Failure(f"{label} is a folder of the chart, or lies under one of its files. Name a file.")
    return chart.with_files({path: content})
