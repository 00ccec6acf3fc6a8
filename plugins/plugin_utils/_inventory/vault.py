"""Finds what Ansible Vault protects. After templating, nothing tells such a value from any other."""

from __future__ import annotations

import datetime
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from ansible.errors import AnsibleError

from ...module_utils._secrets.secrecy import is_long_number
from ...module_utils._secrets.stand_ins import stand_in
from .._compat import may_be_inline_vault, source_file

EXPRESSION = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_WORD = re.compile(r"[A-Za-z_]\w*")
_NUMBERS = (int, float, datetime.date)
# These hold all variables. What a template takes from them, it also names.
COLLECTIONS = ("hostvars", "vars")
NOT_WRITTEN = (*COLLECTIONS, "groups", "ansible_facts")


def is_template(raw: Any) -> bool:
    return isinstance(raw, str) and bool(EXPRESSION.search(raw))


def template_words(raw: Any) -> list[str]:
    """Return every word that could name a variable."""
    first, last = (raw.find("{"), raw.rfind("}")) if isinstance(raw, str) else (-1, -1)
    return _WORD.findall(raw, first, last) if 0 <= first < last else []


def reachable(roots: Iterable[Any], variables: Mapping[str, Any]) -> Iterator[Any]:
    """Yield the untemplated scalars in `roots`, and in the variables that their templates mention."""
    return (raw for raw, _ in _with_keys(roots, variables))


def written_under(key: str, roots: Iterable[Any], variables: Mapping[str, Any]) -> Iterator[Any]:
    """Yield what `reachable` does, starting only from the scalars that stand under this key."""
    return reachable([raw for raw, above in _with_keys(roots, variables) if above == key], variables)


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


def is_from_vault(raw: Any, key: Any = "") -> bool:
    """`key` is the one above the scalar `raw`."""
    if isinstance(raw, _NUMBERS):
        return is_long_number(raw) and _may_be_encrypted(source_file(raw) or source_file(key))
    return may_be_inline_vault(raw) or (isinstance(raw, str) and _may_be_encrypted(source_file(raw)))


def names_in_encrypted(files: Mapping[str, Mapping[str, Any]], variables: Mapping[str, Any]) -> set[str]:
    """Return the variables that have their value from one of these files, if that file is a vault."""
    vaults = (content for path, content in files.items() if _may_be_encrypted(path))
    return {name for each in vaults for name in each if name in variables and _are_equal(variables[name], each[name])}


def _are_equal(one: Any, other: Any) -> bool:
    try:
        return bool(one == other)
    except AnsibleError:  # comparing decrypts an inline value, whose password this run may lack
        return False


def vault_texts(roots: Iterable[Any], variables: Mapping[str, Any]) -> frozenset[str]:
    """Return the text of each inline vault value, and of each value in an encrypted file, that `roots` may use."""
    texts: set[str] = set()
    for raw, key in _with_keys(roots, variables):
        if is_from_vault(raw, key):
            with suppress(AnsibleError):  # what cannot be decrypted cannot be shown
                texts.add("".join(str(raw)).strip())
    return frozenset(texts - {""})


def with_vault_stand_ins(variables: Mapping[str, Any], decrypted: Collection[str]) -> dict[str, Any]:
    """Return the variables with a stand-in for each vault value, and for all values of the `decrypted` variables."""
    copies: dict[tuple[int, bool], Any] = {}  # YAML's aliases may repeat a map any number of times

    def replaced(raw: Any, key: Any, secret: bool) -> Any:
        if not isinstance(raw, (Mapping, list)):
            return _stand_in(raw) if secret or is_from_vault(raw, key) else raw
        if (id(raw), secret) not in copies:
            copy = copies[id(raw), secret] = {} if isinstance(raw, Mapping) else []
            if isinstance(copy, dict):
                copy.update((name, replaced(raw[name], name, secret)) for name in raw)
            else:
                copy.extend(replaced(item, key, secret) for item in raw)
        return copies[id(raw), secret]

    return {
        name: raw if name in NOT_WRITTEN else replaced(raw, name, name in decrypted) for name, raw in variables.items()
    }


def _stand_in(raw: Any) -> Any:
    if raw is None or isinstance(raw, bool) or is_template(raw):
        return raw
    if isinstance(raw, datetime.date):
        return raw + datetime.timedelta(days=400)
    if isinstance(raw, _NUMBERS):
        return (int if isinstance(raw, int) else float)(re.sub(r"\d", lambda x: str(int(x[0]) % 9 + 1), f"{raw:.0f}"))
    try:
        text = "".join(str(raw))
    except AnsibleError:  # what cannot be decrypted cannot be shown
        return raw
    return re.sub(r"\{(?=[{%#])", "{ ", stand_in(text))  # before ansible-core 2.19, any text may be a template


@cache
def _may_be_encrypted(path: str | None) -> bool:
    if path is None:
        return True
    try:
        with open(path, "rb") as file:
            return file.read(15) == b"$ANSIBLE_VAULT;"
    except OSError:
        return False
