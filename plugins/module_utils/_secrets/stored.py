"""Finds the secrets that a release's values and objects show by themselves, with no chart to render."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Iterable
from typing import Any

from .._model.manifest import Object, objects_of
from .._model.merge import KeyPath, scalars
from .._model.record import Record
from .._model.written import FIRST_EXPONENT, with_exponent
from .secrecy import secret_data, secret_leaves
from .secret_keys import SecretKeys
from .secrets import Secrets, declared_leaves

NO_WORD = 12  # a shorter secret may be a word that objects hold anyway, such as "admin" or "production"


def stored_secrets(record: Record, keys: Collection[str], texts: Collection[str]) -> Secrets:
    """`keys` and `texts` name secrets that the record may not know of."""
    config, objects = record.payload.get("config") or {}, objects_of([*record.manifest, *record.hooks])
    values = {**secret_values(record), **declared_leaves(config, keys, texts), **reaching_a_secret(config, objects)}
    return Secrets({*texts, *map(str, values.values()), *secret_data(objects)}, values, record.key)


def recorded_secrets(record: Record) -> dict[KeyPath, Any]:
    """Return the stored values that came from a vault, SOPS or secret_keys. They may have left those since."""
    keys = SecretKeys.read(record.labels)
    leaves = scalars(record.payload.get("config") or {}) if keys else ()
    return {path: x for path, x in leaves if x and x is not True and path in keys}


def secret_values(record: Record) -> dict[KeyPath, Any]:
    """Return the stored values that are recorded as secret, or that look secret."""
    return {**recorded_secrets(record), **dict(secret_leaves(record.payload.get("config") or {}))}


def held_by_secrets(values: Any, objects: list[Object]) -> set[str]:
    """Return the data of the Secrets among the objects, and each value that is a part of it."""
    return {*secret_data(objects), *map(str, reaching_a_secret(values, objects).values())}


def hidden_everywhere(held: Iterable[str], names: Iterable[str]) -> set[str]:
    """Return those `held` texts that neither a plan, a render nor a comparison may show, even outside the Secret."""
    named = " ".join(names)
    return {each for each in held if len(each) >= NO_WORD and "\n" not in each and each not in named}


def printed_texts(leaf: Any) -> set[str]:
    """Return the texts that a template may print for a scalar."""
    is_large = isinstance(leaf, (int, float)) and FIRST_EXPONENT <= abs(leaf) <= sys.float_info.max
    return {str(leaf).strip(), with_exponent(leaf)} if is_large else {str(leaf).strip()} - {""}


def reaching_a_secret(values: Any, objects: list[Object]) -> dict[KeyPath, Any]:
    """Return the values that stand in the data of a Secret, whole or as a part, in any common spelling."""
    held = set(secret_data(objects))
    if not held:
        return {}
    leaves = {path: x for path, x in scalars(values) if x is not None and not isinstance(x, bool)}
    everything = "\n".join(held)
    found = Secrets(text for each in leaves.values() for text in printed_texts(each)).found_in(everything)
    # A value that is too short for that search counts if it is a whole word. A number must be the whole entry.
    words = set(re.findall(r"\w+", everything))
    return {
        path: leaf
        for path, leaf in leaves.items()
        if any(text in found or text in held or leaf in words for text in printed_texts(leaf))
    }
