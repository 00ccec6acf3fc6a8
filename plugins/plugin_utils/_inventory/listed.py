"""Adds to each entry of `patches` and `manifests` what only the controller knows: its origin, or its files."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from ...module_utils._ansible.controller import NOTES
from ...module_utils._base.errors import Failure
from ...module_utils._files.file_list import values_files
from ...module_utils._model.origin import Origin
from ...module_utils._model.urls import is_url
from .._compat import position, task_source
from .configuration import Configuration
from .controller_files import Uploads, places_of, sent_files
from .render import Renderer
from .secrets import literal_parts_of_patches
from .variables import Variables

Options = Mapping[str, Any]

_OPTIONS = ("patches", "manifests")


class _Source(NamedTuple):
    """This is an entry as a variable or the task has it."""

    value: Any
    origin: str
    release: str | None  # None if it is for all releases


class ListedEntries:
    def __init__(self, task: Any, variables: Variables, uploads: Uploads) -> None:
        self._task, self._variables, self._uploads = task, variables, uploads

    def for_task(self, options: Options) -> dict[str, Any]:
        """Return the options, with notes in those entries of the release, of the defaults and of each release."""
        result, defaults = self._noted(options, {}), options.get("defaults")
        if isinstance(defaults, Mapping):
            result["defaults"] = self._noted(defaults, {})
        if isinstance(options.get("releases"), list):
            shared = defaults if isinstance(defaults, Mapping) else {}
            result["releases"] = [self._noted(x, shared) if isinstance(x, Mapping) else x for x in options["releases"]]
        return result

    def _noted(self, release: Options, defaults: Options) -> dict[str, Any]:
        result = dict(release)
        for option in _OPTIONS:
            given = [release[option]] if isinstance(release.get(option), str) else release.get(option)
            if isinstance(given, list):
                # Before ansible-core 2.19, an omitted item of a list is still in it.
                entries = Renderer(None, self._variables.raw).render(option, given)
                result[option] = [self._entry(each, option, {**defaults, **release}) for each in entries]
        return result

    def _entry(self, entry: Any, option: str, release: Options) -> Any:
        if isinstance(entry, dict) and NOTES in entry:
            return entry
        name = release.get("name") or release.get("release_name")
        sources = [each for each in self._sources if each.value == entry]
        own = [each for each in sources if each.release == name] or [each for each in sources if each.release is None]
        notes: dict[str, Any] = {"value": entry}
        if found := own or sources:
            notes["origin"] = found[-1].origin
        if option == "patches" and isinstance(entry, dict) and isinstance(entry.get("patch"), str):
            notes["literal"] = "\n".join(each for each in self._literal_parts if each in entry["patch"])
        if option == "manifests" and isinstance(entry, str) and _is_on_controller(entry):
            try:
                notes["files"] = self._files(entry, release)
            except Failure as failure:  # the module fails only if this run deploys the release
                notes["problem"] = str(failure)
        return {NOTES: notes}

    def _files(self, path: str, release: Options) -> dict[str, dict[str, Any]]:
        places = list(dict.fromkeys(places_of(os.path.expanduser(path), self._variables, self._uploads)))
        for folder, rest in places:
            whole = os.path.join(folder, rest)
            matches = [whole] if os.path.exists(whole) else sorted(glob.glob(os.path.join(glob.escape(folder), rest)))
            if files := [file for match in matches for file in _manifest_files(match)]:
                about = {option: release.get(option) for option in ("name", "namespace", "chart", "labels")}
                variables = self._variables.of({**self._variables.raw, "app_release": about})
                return sent_files(files, variables)
            if matches:  # the folder of that name in the next place may be another environment's
                break
        raise Failure(
            f'"{path}" names no file on the controller. Correct the path, or remove the entry. Of a folder, only the '
            ".yaml, .yml, .json and .j2 files directly in it count. These places were searched: "
            + ", ".join(os.path.join(*place) for place in places)
        )

    @cached_property
    def _literal_parts(self) -> list[str]:
        return literal_parts_of_patches(self._task, self._variables)

    @cached_property
    def _sources(self) -> list[_Source]:
        found = list(self._in_task(task_source(self._task), None, 0))
        configuration = Configuration(self._variables)
        with suppress(Failure):  # then the role is not what runs this task
            names = [each["name"] for each in configuration.releases] if configuration.is_stack else []
            for index, name in ((None, None), *enumerate(names)):
                settings = (each for each in configuration.settings(index) if each.path[0] in _OPTIONS)
                found += [_Source(each.value, _described(each.origin), name) for each in settings]
        return found

    def _in_task(self, raw: Any, release: str | None, depth: int) -> Iterator[_Source]:
        """The options stand under the module's name, and there also under `defaults` and in the items of `releases`."""
        if not isinstance(raw, Mapping) or depth > 2:
            return
        for key, item in raw.items():
            if key in _OPTIONS:
                yield from self._entries_in(key, item, release)
            elif key == "releases" and isinstance(item, list):
                for entry in (each for each in item if isinstance(each, Mapping)):
                    yield from self._in_task(entry, self._rendered(entry.get("name")), depth + 1)
            elif depth == 0 or key == "defaults":
                yield from self._in_task(item, release, depth + 1)

    def _entries_in(self, key: Any, raw: Any, release: str | None) -> Iterator[_Source]:
        """What an expression made has the line of that expression."""
        if isinstance(raw, list):
            yield from (_Source(self._rendered(item), _place_of(item, key), release) for item in raw)
        elif isinstance(entries := self._rendered(raw), list):
            yield from (_Source(each, _place_of(raw, key), release) for each in entries)

    def _rendered(self, raw: Any) -> Any:
        with suppress(Failure):  # then it is no entry of this task
            return self._variables.render("entry", raw)
        return None


def _place_of(*written: Any) -> str:
    file, line = next((each for each in map(position, written) if os.path.isabs(each[0])), ("", None))
    return _described(Origin("", file, line))


def _described(origin: Origin) -> str:
    place = f"{origin.file}, line {origin.line}" if origin.line else origin.file
    return " in ".join(filter(None, (origin.variable, place)))


def _is_on_controller(path: str) -> bool:
    """The module names what is wrong with a text that is no path."""
    if is_url(path) or "\n" in path or not path.strip():
        return False
    return path.endswith(".j2") or not path.startswith(("/", "~"))


def _manifest_files(path: str) -> list[str]:
    try:
        return sorted([*values_files(path), *glob.glob(os.path.join(glob.escape(path), "*.j2"))])
    except OSError as error:
        raise Failure(f'"{path}" cannot be read on the controller: {error.strerror}. Check its mode.') from None
