"""Writes the generated override file, and a diff of it that shows no value."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._base.errors import Failure
from .._base.text import one_line
from .._base.yaml.reader import MAX_BYTES, read_stream
from .._base.yaml.writer import write_document
from .._model.edit_keys import unsigned
from .._model.merge import KeyPath
from .._model.origin import GENERATED
from .._model.stacked import apart, together, within_layer
from .changed_keys import changed_keys
from .checksums import checksum
from .files import replace_file, writing_in
from .git import create_ignored

MODE = 0o600
# The file remembers them, so that a later run which only reads it hides those values too.
_SECRET_KEYS = "# Secret keys: "


def generated_text(layers: Iterable[Mapping[str, Any]], secret_keys: Sequence[Sequence[str]]) -> bytes:
    note = f"{_SECRET_KEYS}{json.dumps(secret_keys)}\n" if secret_keys else ""
    return (GENERATED + note + write_document(together(layers))).encode()


class GeneratedFile:
    def __init__(self, dest: str, layers: Iterable[Mapping[str, Any]], secret_keys: Sequence[Sequence[str]]) -> None:
        _require_absolute(dest)
        self._dest, self._text = dest, generated_text(layers, secret_keys)
        if len(self._text) > MAX_BYTES:
            raise Failure(f"{dest} would pass the limit of {MAX_BYTES >> 20} MiB. Move values into override files.")
        self._old = _read(dest)
        self.changed = self._text != self._old
        self.checksum = checksum(self._text)

    def write(self, dest: str) -> None:
        path = Path(dest).resolve()
        create_ignored(path.parent)
        with writing_in(path.parent):
            replace_file(path, io.BytesIO(self._text), MODE)

    def diff(self) -> dict[str, str]:
        """It shows no value, since only the chart can tell which of them go into a Secret."""
        changes = list(changed_keys(_layers(self._old or b""), _layers(self._text))) or ["No value changes."]
        return {"prepared": "\n  ".join(map(one_line, (f"{self._dest}:", *changes))) + "\n"}


def _layers(text: bytes) -> list[Any]:
    try:
        documents = read_stream(text, "The file").documents
    except Failure:  # someone else wrote it
        return []
    return [layer for each in documents if isinstance(each, dict) for layer in apart(each)]


def secret_keys_of(text: str) -> list[list[str]]:
    """Return the keys that a generated file says are secret."""
    start = GENERATED + _SECRET_KEYS
    try:
        return json.loads(text.removeprefix(start).partition("\n")[0]) if text.startswith(start) else []
    except ValueError:
        return []


def is_listed(path: KeyPath, secret_keys: Container[KeyPath]) -> bool:
    """Say whether this key of a generated file is one of its secret keys. `db` also stands for `db=`."""
    return within_layer(path) in secret_keys or unsigned(within_layer(path)) in secret_keys


def remove_generated(dest: str, check_mode: bool) -> bool:
    """Remove the file if we generated it, and say whether there was one."""
    _require_absolute(dest)
    if not (_read(dest) or b"").startswith(GENERATED.encode()):
        return False
    if not check_mode:
        path = Path(dest).resolve()
        with writing_in(path.parent):
            path.unlink(missing_ok=True)
    return True


def _require_absolute(dest: str) -> None:
    if not os.path.isabs(dest):
        raise Failure(f'dest "{dest}" is not an absolute path. Write its whole path on the target.')


def _read(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Failure(f'"{path}" cannot be read: {error.strerror}. Name a file of this user, or use become.') from None
