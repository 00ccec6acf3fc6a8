"""Finds the numbers that a template has printed with an exponent, as Go does from 1000000 on."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .._model.layers import Values
from .._model.manifest import Object
from .._model.merge import KeyPath, scalars
from .._model.settings import Int64
from .._model.written import FIRST_EXPONENT, with_exponent
from .._secrets.secrecy import secret_data
from .finding import Finding
from .leaves import Leaf, winning_leaves
from .overriding import SPELLING_HINT


def large_numbers(values: Values, helm_major: int) -> dict[KeyPath, str]:
    """Return how a template prints each of them."""
    numbers = ((p, x) for p, x in scalars(values.merged(helm_major)) if isinstance(x, (int, float)))
    return {p: with_exponent(x) for p, x in numbers if not isinstance(x, Int64) and abs(x) >= FIRST_EXPONENT}


def printed_exponents(objects: Sequence[Object], values: Values, helm_major: int) -> list[Leaf]:
    numbers = large_numbers(values, helm_major)
    texts = _text(objects) if numbers else ""
    printed = set(re.findall(r"(?<![\d.])\d(?:\.\d+)?e\+\d+", texts))
    leaves = winning_leaves(values) if printed else ()
    return [leaf for leaf in leaves if numbers.get(tuple(map(str, leaf.address))) in printed]


def exponent_finding(leaf: Leaf) -> Finding:
    return leaf.finding("number_spelling", SPELLING_HINT)


def _text(objects: Sequence[Object]) -> str:
    """Unquoted, 1e+06 is a number again by the time that it reaches the server."""
    return "\n".join([*(leaf for _, leaf in scalars(list(objects)) if isinstance(leaf, str)), *secret_data(objects)])
