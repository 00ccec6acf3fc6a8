"""Composes the ordered list of override files."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from ansible.module_utils.parsing.convert_bool import BOOLEANS_TRUE

from .._base.errors import Failure, gather
from .._base.user_files import Files
from .._model.urls import is_url

ON_CONTROLLER = "on_controller"  # an action puts the files that it found there under this key of an entry
_SUFFIXES = (".yaml", ".yml", ".json")


class FileList:
    def __init__(self, generated: str | None, skip_generated: bool, files: Files | None = None) -> None:
        """The list names the user's paths, also where it looks at a preview's copies."""
        if generated and not os.path.isabs(generated):
            raise Failure(f'generated "{generated}" is not an absolute path. Write its whole path on the target.')
        self._files = files or Files()
        paths = (generated, self._files.path(generated)) if generated else ()
        self._generated = {os.path.realpath(path) for path in paths}
        self._last = [generated] if generated and not skip_generated else []

    def compose(self, entries: Sequence[Any], option: str) -> list[str]:
        return [*self.expand(entries, option), *self._last]

    def expand(self, entries: Sequence[Any], option: str) -> list[str]:
        steps = [partial(self._entry, entry, f"{option}[{index}]") for index, entry in enumerate(entries)]
        return [self._files.original(path) for paths in gather(steps) for path in paths]

    def _entry(self, entry: Any, name: str) -> list[str]:
        if isinstance(entry, dict) and entry.keys() == {ON_CONTROLLER}:
            return [each for each in entry[ON_CONTROLLER] if not self._is_generated(each)]
        written, optional = parse_entry(entry, name)
        if not (is_url(written) or os.path.isabs(written)):
            raise Failure(f'{name} "{written}" is not an absolute path. Write its whole path on the target.')
        if is_url(written):
            return [written]
        path = self._files.path(written)
        if self._last and self._is_generated(path):
            return []
        try:
            matches = [path] if _exists(path) else self._matches(written)
            if not matches and not optional:
                raise Failure(
                    f'{name} "{written}" does not exist on the target. '
                    "Correct the path, or write {path: ..., optional: true} if it may be missing."
                )
            found = [file for match in matches for file in values_files(match)]
        except OSError as error:
            raise Failure(
                f'{name} "{written}" cannot be read: {error.strerror}. Check its mode, or use become.'
            ) from None
        # A folder or glob must not bring in a generated file that is skipped, nor one that comes last anyway.
        return [file for file in found if file == path or not self._is_generated(file)]

    def _matches(self, pattern: str) -> list[str]:
        folder = os.path.dirname(re.split(r"[*?\[]", pattern)[0])
        return sorted(
            glob.glob(os.path.join(glob.escape(self._files.path(folder)), pattern[len(folder) :].lstrip("/")))
        )

    def _is_generated(self, path: str) -> bool:
        return os.path.realpath(path) in self._generated


def parse_entry(entry: Any, name: str) -> tuple[str, bool]:
    fields = entry if isinstance(entry, dict) else {"path": entry}
    path = fields.get("path")
    if not path or not isinstance(path, str) or fields.keys() - {"path", "optional"}:
        raise Failure(f"{name} is not a path. Write a path, or {{path: ..., optional: true}}.")
    return path, str(fields.get("optional")).lower() in BOOLEANS_TRUE


def _exists(path: str) -> bool:
    """Raise for a file that this user may not see, which os.path.exists would call missing."""
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def values_files(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    names = sorted(name for name in os.listdir(path) if name.lower().endswith(_SUFFIXES) and not name.startswith("."))
    return [file for file in (os.path.join(path, name) for name in names) if not os.path.isdir(file)]
