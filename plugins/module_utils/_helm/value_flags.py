"""Hands values to Helm in private files, since every user of the machine can read a command line."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from .._base.errors import Failure
from .._base.yaml.reader import walk
from .._base.yaml.writer import write_document
from .._model.layers import Values
from .._model.merge import matches_key, with_scalars
from .._model.settings import Address, FileText, Int64, assign, escaped, key_of
from .._secrets.given import declared_secrets
from .._secrets.secrecy import is_long_number, looks_secret
from .client import Helm

_HIGHEST_PORT = 65535


def value_flags(values: Values, helm: Helm) -> list[str]:
    """The copy of a layer ends with its original's path, for Helm's messages."""
    flags = []
    for layer in values.layers:
        flags += _file_flag(_private_copy(layer.path or "values.yaml", layer.text_for_helm, helm))
    if values.settings:
        flags += _settings_flags(values, helm)
    return flags


def _settings_flags(values: Values, helm: Helm) -> list[str]:
    """Gives Helm the outcome of the --set options as two more files, and as flags what no file can hold."""
    outcome = _outcome(values, helm.major)
    cleared: dict[str, Any] = {}
    written: dict[str, Any] = {}
    for keys in sorted(outcome, key=len, reverse=True):
        written = assign(written, keys, outcome[keys])
        if isinstance(outcome[keys], dict):  # an option replaces a map, where a file would merge into it
            cleared = assign(cleared, keys, None)
    flags = []
    for address, leaf, _mark in walk(written):
        if isinstance(leaf, FileText):  # it may be any bytes
            flags += ["--set-file", f"{key_of(address)}={escaped(_private_copy('content', leaf.content, helm))}"]
        elif isinstance(leaf, Int64):  # Helm reads every number of a file as a float
            _refuse_secret_integer(address, leaf, values)
            flags += ["--set", f"{key_of(address)}={leaf}"]
    written = with_scalars(written, lambda _path, leaf: "" if isinstance(leaf, FileText) else leaf)
    documents = (write_document(each).encode() for each in (cleared, written) if each)
    return [*(word for text in documents for word in _file_flag(_private_copy("set.yaml", text, helm))), *flags]


def _outcome(values: Values, helm_major: int) -> dict[Address, Any]:
    """Returns the final value of each key that an option sets. For an item of a list, that is the whole list."""
    outcome = {}
    for address in (address for setting in values.settings for address, _ in setting.assignments()):
        keys: Address = ()
        value: Any = values.merged(helm_major)
        for step in address:
            if not (isinstance(value, dict) and step in value):
                break
            keys, value = (*keys, step), value[step]
        outcome[keys] = value
    return outcome


def _refuse_secret_integer(address: Address, number: int, values: Values) -> None:
    """A name such as tokenTTL proves nothing by itself, and nor does a port that a vault happens to hold too."""
    path = tuple(map(str, address))
    name = next(step for step in reversed(address) if isinstance(step, str))
    secret_options = (each.text for each in values.settings if each.text.strip() in values.secret_texts)
    known = path in declared_secrets(values) or any(str(number) in text for text in secret_options)
    is_named = name.lower().endswith("password") or matches_key(values.secret_keys, ".".join(path))
    is_proved = known and (looks_secret(name) or abs(number) > _HIGHEST_PORT)
    if is_long_number(number) and (is_named or is_proved):
        raise Failure(
            f'The --set option for "{key_of(address)}" makes an integer of a secret. Helm takes an integer only on its '
            "command line, which other users can read. Use --set-string (value_type: string), or pass it in values."
        )


def _private_copy(path: str, content: bytes, helm: Helm) -> str:
    def write() -> str:
        target = Path(f"{helm.workspace.folder()}/{os.path.normpath(f'/{path}').lstrip('/')}")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
        return str(target)

    return helm.once(("copy", path, content), write)


def _file_flag(path: str) -> list[str]:
    """Helm reads the argument of -f as a line of CSV."""
    return ["-f", '"' + path.replace('"', '""') + '"' if re.search('[,"\r\n]', path) else path]
