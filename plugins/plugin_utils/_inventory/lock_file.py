"""Finds a host's lock file on the controller. A file that may be meant for the host is never passed over."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from ...module_utils._ansible.locks import with_pins
from ...module_utils._base.errors import Failure, Warn
from ...module_utils._base.user_files import read_file
from ...module_utils._base.yaml.reader import MAX_BYTES
from ...module_utils._model.lock_file import KIND, Lock, entries_named, read_lock
from .variables import Variables

_FOLDER = "locks"
_SUFFIXES = (".yml", ".yaml")


class LockFile(NamedTuple):
    path: Path
    lock: Lock

    @classmethod
    def read(cls, path: Path) -> LockFile:
        try:
            return cls(path, read_lock(read_file(path, MAX_BYTES), shown(path)))
        except OSError as error:
            raise Failure(f"The lock file {shown(path)} cannot be read: {error.strerror}. Correct that.") from None

    def pinned(self, release: dict[str, Any], application: str, name: str, remedy: str) -> dict[str, Any]:
        return with_pins(release, entries_named(self.lock.get(application, {}), name), shown(self.path), remedy)


def shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def lock_command(variables: Variables, release: str | None = None) -> str:
    """Returns the command that locks this host, or one of its releases."""
    sources = variables.raw.get("ansible_inventory_sources") or ()
    inventories = [word for each in sources for word in ("-i", shown(Path("".join(each))))]
    limits = ["--limit", variables.raw["inventory_hostname"], *(["-e", f"app_only={release}"] if release else [])]
    return shlex.join(["ansible-playbook", *inventories, "chartlayers.helm.lock", *limits])


class LockFolders:
    """These are the places where a host's lock file may be."""

    def __init__(self, variables: Variables, host: str | None = None) -> None:
        self._variables, self._given = variables, variables.text("app_lock_dir")
        self.host = host or str(variables.raw["inventory_hostname"])
        self._stem = quote(self.host, safe="@:+=,")

    def open(self) -> LockFile | None:
        """Returns the lock that a run must obey."""
        if self._given and not any(folder.is_dir() for folder in self._folders()):
            raise Failure(
                f'app_lock_dir "{self._given}" is not a folder on the controller, so no lock would be obeyed. '
                "Correct it, or run the playbook chartlayers.helm.lock, which creates the folder."
            )
        path = self.find()
        return LockFile.read(path) if path else None

    def find(self) -> Path | None:
        for folders in (self._nearest(), self._folders()):
            found = {os.path.realpath(path): path for path in self._files_in(folders)}
            if len(found) > 1:
                raise Failure(
                    f"{self.host} has several lock files: {', '.join(map(shown, found.values()))}. "
                    "Delete all but one, or name the right folder by an absolute app_lock_dir."
                )
            if found:
                return next(iter(found.values()))
        if stray := self._stray():
            raise Failure(
                f"{shown(stray)} looks like the lock file of {self.host}, but would not be obeyed. Move it to "
                f"{shown(self.new_path())}, or set app_lock_dir. To deploy without a lock, delete it."
            )
        return None

    def new_path(self) -> Path:
        """A new lock joins those of the other hosts."""
        folders = self._folders() if self._given else self._nearest()
        return next((each for each in folders if each.is_dir()), folders[0]) / f"{self._stem}.yml"

    def warn_if_left_out(self, warn: Warn) -> None:
        """A host that is new, or has been renamed, has no lock where the others have one."""
        folder = self.new_path().parent
        if any(map(_is_lock, _children(folder))):
            warn(
                f"{shown(folder)} holds lock files, but none for {self.host}, so its charts are not pinned. "
                f"Run: {lock_command(self._variables)}"
            )

    def _nearest(self) -> list[Path]:
        return [_joined(base, self._given) for base in self._beside_inventories()]

    def _folders(self) -> list[Path]:
        """-i inventory/ and -i inventory/hosts.yml must find the same lock, and AWX gives a temporary inventory."""
        holders = [source if source.is_dir() else source.parent for source in self._sources()]
        bases = [*holders, *(each.parent for each in holders), *self._variables.search_folders]
        return list(dict.fromkeys([*self._nearest(), *(_joined(base, self._given) for base in bases)]))

    def _beside_inventories(self) -> list[Path]:
        """Ansible reads every file below a folder that is an inventory, so the locks lie outside such a folder."""
        return list(dict.fromkeys(source.parent for source in self._sources())) or [Path.cwd()]

    def _sources(self) -> list[Path]:
        """The source that holds the host comes first."""
        raw = self._variables.raw
        given = ("".join(each) for each in raw.get("ansible_inventory_sources") or ())
        sources = [Path(os.path.abspath(each)) for each in given if os.path.exists(each)]
        own = Path(str(raw.get("inventory_file")))
        return sorted(sources, key=lambda source: not own.is_relative_to(source))

    def _files_in(self, folders: Iterable[Path]) -> list[Path]:
        paths = (folder / f"{self._stem}{suffix}" for folder in folders for suffix in _SUFFIXES)
        return [path for path in paths if os.path.lexists(path)]

    def _stray(self) -> Path | None:
        """Returns a lock for this host under another ending, or beside the inventory in a folder of another name."""
        names = {f"{self._stem}{suffix}".lower() for suffix in ("", ".lock", ".lock.yml", ".yml.txt", *_SUFFIXES)}
        paths = [path for folder in self._folders() for path in _children(folder) if path.name.lower() in names]
        if not self._given:  # whoever names a folder may well have others
            holders = [*self._beside_inventories(), *(each for each in self._sources() if each.is_dir())]
            paths += self._files_in([*holders, *(each for holder in holders for each in _children(holder))])
        return next(filter(_is_lock, paths), None)


def _joined(base: Path, given: str | None) -> Path:
    return Path(os.path.normpath(base / os.path.expanduser(given or _FOLDER)))


def _children(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.iterdir())
    return []


def _is_lock(path: Path) -> bool:
    with suppress(OSError):
        return f"kind: {KIND}".encode() in read_file(path, MAX_BYTES).replace(b'"', b"")
    return False
