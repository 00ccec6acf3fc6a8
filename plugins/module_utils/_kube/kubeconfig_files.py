"""This file reads and merges kubeconfig files by client-go's rules, and stores a refreshed login in them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .._base.errors import Failure
from .._base.yaml.library import pyyaml
from .._base.yaml.reader import read_document
from .._base.yaml.writer import write_document

Fields = dict[str, Any]

_PATHS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_LONGEST_SHOWN = 255  # what is longer may be an encoded kubeconfig


class Section(NamedTuple):
    """A section is one cluster, user or context. It has no `file` if the kubeconfig was given as content."""

    name: str
    fields: Fields
    file: Path | None = None


class MergedConfig:
    """The first file to name an entry or a current context decides it."""

    def __init__(self, given: Any, environment: Mapping[str, str]) -> None:
        self.current_context = ""
        self.entries: dict[tuple[str, str], Section] = {}
        self.found = False
        text = str(given or "").strip()
        if isinstance(given, str) and ("\n" in text or text.startswith("{")):
            self._add(_parse(given, "The content of kubeconfig"), None)
        elif given and isinstance(given, (dict, list)):
            self._add(given, None)
        else:
            for file in [_named_file(text)] if text else _ambient_files(environment):
                self._add(_read(file), file)

    def _add(self, document: Any, file: Path | None) -> None:
        self.found = True
        try:
            self.current_context = self.current_context or str(document.get("current-context") or "")
            for section in ("cluster", "user", "context"):
                names = set()
                for item in document.get(f"{section}s") or ():
                    fields = _with_absolute_paths(item.get(section) or {}, file.parent if file else Path())
                    name = str(item.get("name") or "")
                    if name in names:
                        raise Failure(
                            f'{file or "The content of kubeconfig"} names the {section} "{name}" twice, so kubectl '
                            "and Helm refuse it too. Remove or rename one of the two."
                        )
                    names.add(name)
                    self.entries.setdefault((section, name), Section(name, fields, file))
        except (AttributeError, TypeError):
            raise Failure(
                f"{file or 'The content of kubeconfig'} is not a kubeconfig. "
                "Give a map with lists of clusters, users and contexts."
            ) from None


def _named_file(given: str) -> Path:
    path = os.path.abspath(os.path.expanduser(given))
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        shown = f' "{path}"' if len(given) <= _LONGEST_SHOWN else ""
        raise Failure(f"kubeconfig{shown} is not a readable file on the target. Correct the path, or use become.")
    return Path(path)


def _ambient_files(environment: Mapping[str, str]) -> list[Path]:
    listed = environment.get("KUBECONFIG")
    names = listed.split(os.pathsep) if listed else [os.path.expanduser("~/.kube/config")]
    return [Path(os.path.abspath(name)) for name in names if os.path.exists(name)]


def _read(file: Path) -> Any:
    try:
        return _parse(file.read_bytes(), f'The kubeconfig "{file}"')
    except OSError as error:
        raise Failure(f'The kubeconfig "{file}" cannot be read: {error.strerror}. Correct it, or use become.') from None


def _parse(text: bytes | str, name: str) -> Any:
    pyyaml()
    try:
        return read_document(text, name) or {}
    except Failure:  # its message may quote a token
        raise Failure(f'{name} is not valid YAML. "kubectl config view" shows where.') from None


def _with_absolute_paths(fields: Fields, folder: Path) -> Fields:
    def absolute(path: str) -> str:
        return path if os.path.isabs(path) else os.path.abspath(folder / path)

    fields = {**fields, **{name: absolute(fields[name]) for name in _PATHS if fields.get(name)}}
    plugin = fields.get("exec")
    if plugin and os.sep in plugin.get("command", ""):  # a bare name is looked for on PATH
        fields["exec"] = {**plugin, "command": absolute(plugin["command"])}
    return fields


def stored_login(file: Path, user: str) -> Any:
    """The result is the user's auth-provider, which holds its tokens, or None."""
    return _user(_read(file), user).get("auth-provider")


def replace_login(file: Path, user: str, old: Any, new: Any) -> None:
    """The file is changed under client-go's lock, and only if nobody has stored another login meanwhile."""
    lock = Path(f"{file}.lock")
    lock.touch(exist_ok=False)
    try:
        document = _read(file)
        fields = _user(document, user)
        if fields.get("auth-provider") == old:
            fields["auth-provider"] = new
            file.write_bytes(write_document(document).encode())
    finally:
        lock.unlink()


def _user(document: Any, name: str) -> Fields:
    return next((item.get("user") or {} for item in document.get("users") or () if item.get("name") == name), {})
