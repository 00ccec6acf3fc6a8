"""Finds what Ansible Vault protects. After templating, nothing tells such a value from any other."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from .._compat import may_be_inline_vault, source_file

_WORD = re.compile(r"[A-Za-z_]\w*")
_NUMBERS = (int, float, datetime.date)
_SHORTEST_NUMBER = 4  # a 1 or an 80 in a vault would mask every other
# These hold all variables. What a template takes from them, it also names.
COLLECTIONS = ("hostvars", "vars")


def template_words(raw: Any) -> list[str]:
    """Return every word that could name a variable."""
    first, last = (raw.find("{"), raw.rfind("}")) if isinstance(raw, str) else (-1, -1)
    return _WORD.findall(raw, first, last) if 0 <= first < last else []


def reachable(roots: Iterable[Any], variables: Mapping[str, Any]) -> Iterator[Any]:
    """Yield the untemplated scalars in `roots`, and in the variables that their templates mention."""
    return (raw for raw, _ in _with_keys(roots, variables))


def _with_keys(roots: Iterable[Any], variables: Mapping[str, Any]) -> Iterator[tuple[Any, Any]]:
    """Before ansible-core 2.19 a number does not know its file, but the key above it does."""
    pending: list[tuple[Any, Any]] = [(root, "") for root in roots]
    seen, names = {}, {name: name for name in variables}
    while pending:
        raw, key = pending.pop()
        if id(raw) in seen and not isinstance(raw, _NUMBERS):
            continue
        seen[id(raw)] = raw  # kept, so that its id is not used again
        if isinstance(raw, Mapping):
            pending.extend((item, name) for name, item in raw.items())
        elif isinstance(raw, (list, tuple)):
            pending.extend((item, key) for item in raw)
        else:
            yield raw, key
            pending.extend((variables[w], names[w]) for w in template_words(raw) if w in names and w not in COLLECTIONS)


def vault_texts(roots: Iterable[Any], variables: Mapping[str, Any]) -> frozenset[str]:
    """Return the text of each inline vault value, and of each value in an encrypted file, that `roots` may use."""
    texts: set[str] = set()
    for raw, key in _with_keys(roots, variables):
        if isinstance(raw, _NUMBERS):
            if not isinstance(raw, bool) and len(str(raw)) >= _SHORTEST_NUMBER:
                texts.update([str(raw)] if _may_be_encrypted(source_file(raw) or source_file(key)) else ())
        elif may_be_inline_vault(raw) or (isinstance(raw, str) and _may_be_encrypted(source_file(raw))):
            with suppress(Exception):  # what cannot be decrypted cannot be shown
                texts.add("".join(str(raw)).strip())
    return frozenset(texts - {""})


@cache
def _may_be_encrypted(path: str | None) -> bool:
    if path is None:
        return True
    try:
        with open(path, "rb") as file:
            return file.read(15) == b"$ANSIBLE_VAULT;"
    except OSError:
        return False
