"""Chart versions and ranges such as ~13.x-0, read as Helm's library (Masterminds semver) reads them."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

_LABEL = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_PART = r"(\d{1,19}|[xX*])"
_PATTERN = rf"v?{_PART}(?:\.{_PART})?(?:\.{_PART})?(?:-({_LABEL}))?(?:\+{_LABEL})?"
_VERSION = re.compile(_PATTERN, re.ASCII)
_BOUND = re.compile(rf"\s*(!=|>=|=>|<=|=<|~>|[=<>~^]|)\s*{_PATTERN}(?:\s*,(?=.)|\s+|\Z)", re.ASCII)


class Version(NamedTuple):
    """Versions compare in the order of precedence."""

    numbers: tuple[int, ...]
    stable: bool
    label: tuple[tuple[bool, int, str], ...]  # numbers sort below words


class _Bound(NamedTuple):
    operator: str
    version: Version
    given: int  # how many of the three numbers stand before the first wildcard or gap


def parse_version(text: str) -> Version | None:
    found = _VERSION.fullmatch(text)
    if not found or not all(part.isdigit() for part in found.groups()[:3] if part):
        return None
    return _bound("", *found.groups()).version


def is_range(text: str) -> bool:
    return bool(_alternatives(text))


@lru_cache(maxsize=4096)
def in_range(version: str, wanted: str) -> bool:
    """Return False if either text is malformed. A prerelease fits only a range that names one."""
    parsed = parse_version(version)
    return parsed is not None and any(
        (parsed.stable or not all(bound.version.stable for bound in bounds))
        and all(_fits(parsed, bound) for bound in bounds)
        for bounds in _alternatives(wanted)
    )


def _alternatives(text: str) -> list[list[_Bound]]:
    """Return the bounds of each alternative, or nothing for a malformed range."""
    alternatives = []
    for part in text.split("||"):
        words = part.split()
        for index in range(1, len(words) - 1):
            if words[index] == "-":
                words[index - 1 : index + 2] = f">={words[index - 1]}", "", f"<={words[index + 1]}"
        rest, position = " ".join(words), 0
        bounds: list[_Bound] = []
        while position < len(rest) or not bounds:
            found = _BOUND.match(rest, position)
            if not found:
                return []
            bounds.append(_bound(*found.groups()))
            position = found.end()
        alternatives.append(bounds)
    return alternatives


def _bound(operator: str, *parts: str | None) -> _Bound:
    *numbers, label = (part or "" for part in parts)
    given = next((index for index, number in enumerate(numbers) if not number.isdigit()), 3)
    words = label.split(".") if label else ()
    ranks = tuple((False, int(word), "") if word.isdigit() and len(word) < 20 else (True, 0, word) for word in words)
    return _Bound(operator, Version((*map(int, numbers[:given]), 0, 0, 0)[:3], not label, ranks), given)


def _fits(version: Version, bound: _Bound) -> bool:
    operator, limit, given = bound
    if operator == "<":
        return version < limit
    if operator in (">=", "=>"):
        return version >= limit
    if operator == ">":
        return version.numbers[:given] > limit.numbers[:given] if given in (1, 2) else version > limit
    if operator in ("<=", "=<"):
        return version <= limit if given == 3 else version.numbers[: given or 2] <= limit.numbers[: given or 2]
    if operator == "!=":
        if given not in (1, 2):
            return version != limit
        return version.numbers[:given] != limit.numbers[:given] or (given == 2 and version.label != limit.label)
    if operator in ("", "=") and given == 3:
        return version == limit
    if operator == "^":
        fixed = next((index + 1 for index, number in enumerate(limit.numbers) if number), given or 3)
    else:
        fixed = 0 if given == 3 and not any(limit.numbers) else min(given, 2)
    return version >= limit and version.numbers[:fixed] == limit.numbers[:fixed]
