"""Writes the generated override file, and a diff of it that shows no secret."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._base.errors import Failure
from .._base.yaml.reader import MAX_BYTES, read_document
from .._base.yaml.writer import write_document
from .._model.edit_keys import unsigned
from .._model.merge import KeyPath
from .._model.origin import GENERATED
from .._model.stacked import together, within_layer
from .._secrets.secrecy import holds_secret, masked
from .checksums import checksum
from .files import replace_file, writing_in
from .git import create_ignored

MODE = 0o600
# The file remembers them, so that a later run hides those values too, even if they have left the inventory.
_SECRET_KEYS = "# Secret keys: "
_ABSENT = object()


def generated_text(layers: Iterable[Mapping[str, Any]], secret_keys: Sequence[Sequence[str]]) -> bytes:
    note = f"{_SECRET_KEYS}{json.dumps(secret_keys)}\n" if secret_keys else ""
    return (GENERATED + note + write_document(together(layers))).encode()


class GeneratedFile:
    def __init__(self, dest: str, layers: Iterable[Mapping[str, Any]], secret_keys: Sequence[Sequence[str]]) -> None:
        _require_absolute(dest)
        self._dest, self._secret_keys = dest, secret_keys
        self.values = together(layers)
        self._text = generated_text([self.values], secret_keys)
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
        old, old_secret_keys = self._previous()
        secret = {tuple(path) for path in (*self._secret_keys, *(old_secret_keys or ()))}
        before = _Masking(secret, "before", all_changes=old_secret_keys is None).shown(old, self.values, ())
        after = _Masking(secret, "after", all_changes=False).shown(self.values, old, ())
        return {
            "before_header": self._dest,
            "after_header": self._dest,
            "before": write_document(before) if old else "",
            "after": write_document(after),
        }

    def _previous(self) -> tuple[Any, list[list[str]] | None]:
        """Return the old values and their secret keys. The keys of a file that someone else wrote are unknown: None."""
        text = (self._old or b"").decode(errors="replace")
        try:
            return read_document(text, self._dest), secret_keys_of(text)
        except Failure:
            return None, None


def secret_keys_of(text: str) -> list[list[str]] | None:
    """Return the keys that a generated file says are secret, or None if we did not write the text."""
    note = text.removeprefix(GENERATED).partition("\n")[0]
    try:
        keys = json.loads(note.removeprefix(_SECRET_KEYS)) if note.startswith(_SECRET_KEYS) else []
    except ValueError:
        return None
    return keys if text.startswith(GENERATED) else None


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


class _Masking:
    def __init__(self, secret_keys: set[KeyPath], side: str, all_changes: bool) -> None:
        self._secret_keys, self._side, self._all_changes = secret_keys, side, all_changes

    def shown(self, value: Any, other: Any, path: KeyPath, secret: bool = False) -> Any:
        """`other` is what the other side of the diff has at `path`."""
        secret = secret or is_listed(path, self._secret_keys)
        if isinstance(value, dict):
            others = other if isinstance(other, dict) else {}
            return {
                key: self.shown(item, others.get(key, _ABSENT), (*path, key), holds_secret(value, key, secret))
                for key, item in value.items()
            }
        if isinstance(value, list):
            others = dict(enumerate(other)) if isinstance(other, list) else {}
            return [self.shown(item, others.get(n, _ABSENT), (*path, str(n)), secret) for n, item in enumerate(value)]
        shown = masked(value, secret or (self._all_changes and value != other))
        return f"{shown} ({self._side})" if shown != value and value != other else shown


def _read(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Failure(f'"{path}" cannot be read: {error.strerror}. Name a file of this user, or use become.') from None
