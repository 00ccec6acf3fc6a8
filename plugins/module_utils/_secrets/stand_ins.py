"""Finds a secret in any spelling: a chart is rendered again with stand-ins, and what differs came from a secret."""

from __future__ import annotations

import base64
import json
import math
import re
import string
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any

from .._model.fields import as_stored
from .._model.manifest import Document, Object, name_of
from .._model.merge import KeyPath, with_scalars
from .secrecy import MASK

# Each letter becomes another of its class, and punctuation stays. So a URL, a number or a key keeps its form.
_CLASSES = (string.digits, "abcdef", "ABCDEF", string.ascii_lowercase[6:], string.ascii_uppercase[6:])
_NEXT = str.maketrans("".join(_CLASSES), "".join(each[1:] + each[0] for each in _CLASSES))
_WORD = re.compile(r"[^\s'\"`]+")
_PIECE = re.compile(r"[^\s:=]+[\s:=]?|[\s:=]")
_LONG_ENOUGH = 8  # a shorter text that differs may be a common word, which is masked only where it stands
_TOKENS = [re.compile(rf"[\w{more}]{{{_LONG_ENOUGH},}}") for more in ("", "+/%-")]


def stand_in(secret: Any) -> Any:
    if not isinstance(secret, str):
        return _other_number(secret)
    with suppress(ValueError):  # the chart may decode it
        decoded = base64.b64decode(secret, validate=True).decode("ascii")
        if all(letter in string.printable for letter in decoded):
            return base64.b64encode(_shifted(decoded).encode()).decode()
    return _shifted(secret)


def _other_number(number: Any) -> Any:
    """Every digit differs, since a chart may print any part. The length stays, and a port stays below 65536."""
    if not math.isfinite(number) or (isinstance(number, int) and abs(number) < 10):
        return type(number)(number + 1)
    digits, mark, exponent = str(number).partition("e")
    sign, digits = ("-", digits[1:]) if digits.startswith("-") else ("", digits)
    first = int(digits[0])
    other = f"{sign}{first - 1 if first > 1 else first + 1}{digits[1:].translate(_NEXT)}{mark}{exponent}"
    return int(other) if isinstance(number, int) else float(other)


def _shifted(text: str) -> str:
    shifted = re.sub(r"[^\x00-\x7f]", "x", text.translate(_NEXT))
    return shifted if shifted != text else f"x{text}"


def with_stand_ins(value: Any, secret: Collection[KeyPath]) -> Any:
    return with_scalars(value, lambda path, scalar: stand_in(scalar) if path in secret else scalar)


def twins(real: list[Document], other: list[Document]) -> Iterator[tuple[Object, Object]]:
    """Pair each object with that of the other render. One that only the real values bring is paired with {}."""
    alike: dict[tuple[str, Any], list[Object]] = {}
    for document in other:
        for item in document.objects:
            alike.setdefault((document.source, item.get("kind")), []).append(item)
    for document in real:
        for item in document.objects:
            left = alike.get((document.source, item.get("kind")), [])
            index = next((index for index, each in enumerate(left) if name_of(each) == name_of(item)), 0)
            yield item, as_stored(left.pop(index)) if left else {}


def counterparts(items: list[Any], others: Any) -> list[Any]:
    """Return for each item the entry of the list `others` that equals it, or else has its name, or else its place."""
    if not isinstance(others, list):
        return [None] * len(items)
    if items == others:
        return items
    equal = set(map(_as_text, others))
    named = {_as_text(each["name"]): each for each in reversed(others) if _has_name(each)}

    def counterpart(index: int, item: Any) -> Any:
        if _as_text(item) in equal:
            return item
        if _has_name(item):
            return named.get(_as_text(item["name"]))
        return others[index] if index < len(others) else None

    return [counterpart(index, item) for index, item in enumerate(items)]


def _has_name(item: Any) -> bool:
    return isinstance(item, dict) and "name" in item


def _as_text(item: Any) -> str:
    return json.dumps(item, sort_keys=True, default=str)


def traced_lines(text: str, twin: str | None) -> Iterator[tuple[str, str]]:
    """Yield each line as its plain start, and the rest from the first word on that the other render lacks."""
    lines, others = text.split("\n"), [] if twin is None else twin.split("\n")
    common = set(others)
    for index, line in enumerate(lines):
        pairs = zip(_PIECE.findall(line), _PIECE.findall(others[index] if len(others) == len(lines) else ""))
        plain = line if line in common else "".join(own for own, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        yield plain, line[len(plain) :]


def fragments(value: Any, twin: Any) -> Iterator[str]:
    """Yield the texts that came from a secret, for finding them in messages and in earlier revisions."""
    if isinstance(value, dict) and isinstance(twin, dict):
        for key, item in value.items():
            yield from fragments(item, twin.get(key))
    elif isinstance(value, list) and isinstance(twin, list):
        for item, other in zip(value, counterparts(value, twin)):
            yield from fragments(item, other)
    elif isinstance(value, str) and isinstance(twin, str) and value != twin:
        yield from (rest for _, rest in traced_lines(value, twin) if len(rest) >= _LONG_ENOUGH)
        for token in _TOKENS:  # the earlier chart may have put other text around it
            yield from set(token.findall(value)) - set(token.findall(twin))


def without_differing_words(message: str, twin: str) -> str:
    """`twin` is the error that the stand-ins cause. If it is the same error, the words that differ are secret."""
    words, others = _WORD.findall(message), _WORD.findall(twin)
    differing = {word for word, other in zip(words, others) if word != other} if len(words) == len(others) else set()
    return _WORD.sub(lambda word: MASK if word[0] in differing else word[0], message)
