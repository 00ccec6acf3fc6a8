"""Says who makes a run, and checks the option `record`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._base.errors import Failure, Warn
from .._model.run_note import DEPLOYMENT, Author
from .._secrets.secrecy import masked
from .._secrets.secrets import Secrets
from .controller import notes_in

_MOST_ENTRIES, _LONGEST_NAME, _LONGEST_TEXT = 10, 63, 200


def author_of(options: Mapping[str, Any], warn: Warn, kind: str = DEPLOYMENT) -> Author:
    notes, secrets = notes_in(options), Secrets(options.get("secret_values") or ())
    host = next(iter(notes.get("hosts", {}).get("own") or ()), None)
    record = _checked(options.get("record") or {}, secrets, warn)
    return Author(kind, notes.get("user"), host, record, rolls_back_all=bool(options.get("rollback_all_on_failure")))


def _checked(record: Mapping[str, Any], secrets: Secrets, warn: Warn) -> dict[str, str]:
    """A long commit message or a secret in it must not stop a deployment, so those are only mended."""
    if len(record) > _MOST_ENTRIES:
        raise Failure(f"record has {len(record)} entries. Give at most {_MOST_ENTRIES}.")
    checked = {}
    for name, given in record.items():
        if not 0 < len(name) <= _LONGEST_NAME:
            raise Failure(f"record has a key of {len(name)} characters. Give each key 1 to {_LONGEST_NAME}.")
        if not isinstance(given, str):
            raise Failure(
                f"record.{name} is not a string, and as a number a commit such as 0123456 has lost its spelling. "
                "Put it in quotes, or end its template with | string."
            )
        text = masked({name: secrets.mask_text(given)})[name]
        if text != given:
            warn(f"record.{name} holds a secret, or looks as if it did, and is stored masked. Remove or rename it.")
        if len(text) > _LONGEST_TEXT:
            warn(f"record.{name} is cut to its first {_LONGEST_TEXT} characters.")
        checked[secrets.mask_text(name)] = text[:_LONGEST_TEXT]
    return checked
