"""Tells a key that edits the value below it, as `env+` does, from a plain key that ends in the same sign."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Mapping
from typing import Any

ADD, REMOVE, REPLACE = "+", "-", "="
_ORDER = ("", REPLACE, REMOVE, ADD)
_SIGNS = (ADD, REMOVE, REPLACE)
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}[AEIMQUYcgkosw048]=")
_WORDS = re.compile(r"[A-Za-z][a-z]+(?:[A-Z][a-z]+)*=")  # "options=" is valid base64 too


def split_key(key: str) -> tuple[str, str]:
    """Returns the name and the sign. A key with several signs at its end, such as `c++`, has no sign."""
    if len(key) > 1 and key[-1] in _SIGNS and key[-2] not in _SIGNS:
        return key[:-1], key[-1]
    return key, ""


def unsigned(path: Iterable[str]) -> tuple[str, ...]:
    return tuple(split_key(key)[0] for key in path)


def has_signs(values: Mapping[str, Any]) -> bool:
    """Says whether any key may be an edit. The keys inside a plain list never are, since nothing lies below them."""
    return any(split_key(key)[1] or (isinstance(item, Mapping) and has_signs(item)) for key, item in values.items())


def is_edit(key: str, value: Any, below: Container[str]) -> bool:
    """`below` holds the keys that lower layers and the chart have in the same map.

    With nothing below to edit, only a value of the right type makes an edit: `A+: 4.3` is a plain key.
    """
    name, sign = split_key(key)
    if not sign or key in below:
        return False
    if name in below:
        return True
    if sign != REPLACE:
        return isinstance(value, list)
    is_encoded = _BASE64.fullmatch(key) and not _WORDS.fullmatch(key)
    return isinstance(value, (list, Mapping)) and not is_encoded


def keys_in_order(layer: Iterable[str], edits: Container[str]) -> list[tuple[str, str, str]]:
    """Returns each key with its name and sign, in the order in which they count. Only the `edits` have a sign."""
    keys = [(key, *split_key(key)) if key in edits else (key, key, "") for key in layer]
    return sorted(keys, key=lambda each: _ORDER.index(each[2]))
