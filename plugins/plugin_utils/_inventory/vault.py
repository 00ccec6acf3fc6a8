"""Finds what Ansible Vault protects. After templating, nothing tells such a value from any other."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from .._compat import may_be_inline_vault, source_file

_WORD = re.compile(r"[A-Za-z_]\w*")
# These hold all variables. What a template takes from them, it also names.
COLLECTIONS = ("hostvars", "vars")


def template_words(raw: Any) -> list[str]:
    """Return every word that could name a variable."""
    first, last = (raw.find("{"), raw.rfind("}")) if isinstance(raw, str) else (-1, -1)
    return _WORD.findall(raw, first, last) if 0 <= first < last else []


def reachable(roots: Iterable[Any], variables: Mapping[str, Any]) -> Iterator[Any]:
    """Yield the untemplated scalars in `roots`, and in the variables that their templates mention."""
    pending, seen = list(roots), {}
    while pending:
        raw = pending.pop()
        if id(raw) in seen:
            continue
        seen[id(raw)] = raw  # kept, so that its id is not used again
        if isinstance(raw, (Mapping, list, tuple)):
            pending.extend(raw.values() if isinstance(raw, Mapping) else raw)
        else:
            yield raw
            pending.extend(variables[w] for w in template_words(raw) if w in variables and w not in COLLECTIONS)


def vault_texts(roots: Iterable[Any], variables: Mapping[str, Any]) -> frozenset[str]:
    """Return the text of each inline vault value, and of each string in an encrypted file, that `roots` may use."""
    texts = set()
    for raw in reachable(roots, variables):
        if may_be_inline_vault(raw) or (isinstance(raw, str) and _may_be_encrypted(source_file(raw))):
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
