"""What an unquoted word means to Helm. PyYAML disagrees on y, 1e3, 0o17, 22:22 and dates."""

from __future__ import annotations

import math
import re
from array import array
from typing import Union

Scalar = Union[None, bool, int, float, str]

_WORDS: dict[str, Scalar] = {
    spelling: meaning
    for words, meaning in (
        (("y", "yes", "on", "true"), True),
        (("n", "no", "off", "false"), False),
        (("", "~", "null"), None),
    )
    for word in words
    for spelling in (word, word.title(), word.upper())
}
_WORDS.update({f"{sign}.{word}": math.inf for sign in ("", "+", "-") for word in ("inf", "Inf", "INF")})
_WORDS.update({f".{word}": math.nan for word in ("nan", "NaN", "NAN")})

_NUMBER_STARTS = frozenset("+-.0123456789")
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]{1,64}|0[oO][0-7]{1,64}|0[bB][01]{1,64}|[1-9][0-9]{0,19}|0)")
_OLD_OCTAL = re.compile(r"[-+]?0[0-7]{1,64}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_GROUPING = re.compile(r"(?<=[0-9])_(?=[0-9])")
_SIGN_AFTER_BASE = re.compile(r"^0b([-+])")


def resolve(word: str) -> Scalar:
    if word in _WORDS:
        return _WORDS[word]
    if word[0] not in _NUMBER_STARTS:
        return word
    digits = _GROUPING.sub("", word) if word[0] == "." else _SIGN_AFTER_BASE.sub(r"\g<1>0b", word.replace("_", ""))
    for pattern, base in ((_INTEGER, 0), (_OLD_OCTAL, 8)):
        if pattern.fullmatch(digits) and -(2**63) <= int(digits, base) < 2**64:
            return int(digits, base)
    if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return float(digits)
    return word


def key_text(key: bool | float | str) -> str:
    """Helm turns YAML into JSON, where every key is a string."""
    if isinstance(key, bool):
        return "true" if key else "false"
    return _shortest_float32(key) if isinstance(key, float) else str(key)


def _shortest_float32(number: float) -> str:
    single = array("f", [number])[0]
    digits = next((count for count in range(1, 9) if array("f", [float(f"{single:.{count}g}")])[0] == single), 9)
    return f"{single:.{digits - 1}e}" if abs(single) >= 1e6 else f"{float(f'{single:.{digits}g}'):.9g}"
