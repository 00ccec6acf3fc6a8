"""Reads kubeconfig files, has kubectl merge them, and stores a refreshed login in them."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._base.errors import Failure
from .._base.process import Runner
from .._base.user_files import Files, read_file
from .._base.yaml.library import pyyaml
from .._base.yaml.reader import MAX_BYTES, read_document
from .._base.yaml.writer import write_document

Fields = dict[str, Any]

_SECTIONS = ("cluster", "user", "context")
_PATHS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_LONGEST_SHOWN = 255  # what is longer may be an encoded kubeconfig
_CONTENT = "The content of kubeconfig"


class MergedConfig:
    """`entries` holds each cluster, user and context by its section and name."""

    def __init__(self, given: Any, kubectl: str, runner: Runner, files: Files) -> None:
        self.files: list[Path] = []  # the user's own, also in a preview, since a refreshed login must outlast the run
        text = str(given or "").strip()
        if isinstance(given, str) and ("\n" in text or text.startswith("{")):
            documents = [_portable(_parse(given, _CONTENT), _CONTENT, Path(), files)]
        elif given and isinstance(given, (dict, list)):
            documents = [_portable(given, _CONTENT, Path(), files)]
        else:
            self.files = [_named_file(text, files)] if text else _ambient_files(runner.environment, files)
            documents = [_portable(_read(Path(files.path(str(x)))), str(x), x.parent, files) for x in self.files]
        self.found = bool(documents)
        config = _merged(documents, kubectl, runner)
        self.current_context: str = config.get("current-context") or ""
        self.entries: dict[tuple[str, str], Fields] = {
            (section, item["name"]): item[section] for section in _SECTIONS for item in config.get(f"{section}s") or ()
        }


def _portable(document: Any, source: str, folder: Path, files: Files) -> Fields:
    """Returns the kubeconfig with absolute paths. `kubectl config view` would leave them relative to unknown files."""
    try:
        config: Fields = {"current-context": str(document.get("current-context") or "")}
        for section in _SECTIONS:
            entries = {}
            for item in document.get(f"{section}s") or ():
                name = str(item.get("name") or "")
                if name in entries:
                    raise Failure(
                        f'{source} names the {section} "{name}" twice, so kubectl and Helm refuse it too. '
                        "Remove or rename one of the two."
                    )
                entries[name] = {"name": name, section: _with_absolute_paths(item.get(section) or {}, folder, files)}
            config[f"{section}s"] = list(entries.values())
    except (AttributeError, TypeError):
        raise Failure(f"{source} is not a kubeconfig. Give a map with lists of clusters, users and contexts.") from None
    return config


def _merged(documents: Sequence[Fields], kubectl: str, runner: Runner) -> Fields:
    if len(documents) < 2:
        return documents[0] if documents else {}
    copies = [runner.workspace.file("kubeconfig", json.dumps(each, ensure_ascii=False).encode()) for each in documents]
    view = [kubectl, "config", "view", "--raw", "--output=json"]
    output = runner.run(view, {"KUBECONFIG": os.pathsep.join(map(str, copies))})
    if output.status:  # its message may quote a token
        raise Failure('kubectl cannot merge the files of KUBECONFIG. "kubectl config view" shows why.')
    return dict(json.loads(output.stdout))


def _named_file(given: str, files: Files) -> Path:
    path = os.path.abspath(os.path.expanduser(given))
    if not (os.path.isfile(files.path(path)) and os.access(files.path(path), os.R_OK)):
        shown = f' "{path}"' if len(given) <= _LONGEST_SHOWN else ""
        raise Failure(f"kubeconfig{shown} is not a readable file on the target. Correct the path, or use become.")
    return Path(path)


def _ambient_files(environment: Mapping[str, str], files: Files) -> list[Path]:
    listed = environment.get("KUBECONFIG")
    names = listed.split(os.pathsep) if listed else [os.path.expanduser("~/.kube/config")]
    return [Path(os.path.abspath(name)) for name in names if os.path.exists(files.path(name))]


def _read(file: Path) -> Any:
    try:
        return _parse(read_file(file, MAX_BYTES), f'The kubeconfig "{file}"')
    except OSError as error:
        raise Failure(f'The kubeconfig "{file}" cannot be read: {error.strerror}. Correct it, or use become.') from None


def _parse(text: bytes | str, name: str) -> Any:
    pyyaml()
    try:
        return read_document(text, name) or {}
    except Failure:  # its message may quote a token
        raise Failure(f'{name} is not valid YAML. "kubectl config view" shows where.') from None


def _with_absolute_paths(fields: Fields, folder: Path, files: Files) -> Fields:
    def absolute(path: str) -> str:
        return files.path(path if os.path.isabs(path) else os.path.abspath(folder / path))

    fields = {**fields, **{name: absolute(fields[name]) for name in _PATHS if fields.get(name)}}
    plugin = fields.get("exec")
    if plugin and os.sep in plugin.get("command", ""):  # a bare name is looked for on PATH
        fields["exec"] = {**plugin, "command": absolute(plugin["command"])}
    return fields


def stored_login(file: Path, user: str) -> Any:
    """The result is the user's auth-provider, which holds its tokens, or None."""
    return _user(_read(file), user).get("auth-provider")


def replace_login(files: Sequence[Path], user: str, old: Any, new: Any) -> None:
    """The user's file is changed under client-go's lock, and only if nobody has stored another login meanwhile."""
    file = next((each for each in files if stored_login(each, user)), None)
    if file is None:
        return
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
