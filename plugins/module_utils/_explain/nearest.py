"""Finds the key that a misspelt one stands for, in a time that does not grow with the number of keys."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cached_property

_LONGEST = 64
_SHORTEST = 4  # shorter words are one letter apart by chance
_MAX_SEARCHES = 5
_MAX_ALIKE = 8
_DIGITS = re.compile("[0-9]+")


class Speller:
    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = {_plain(key): key for key in sorted(keys, reverse=True) if len(key) <= _LONGEST}
        self._searches = 0

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        """Two words that are one typo apart become the same when each loses at most one letter."""
        index: dict[str, list[str]] = defaultdict(list)
        for plain in self._keys:
            for spelling in _shortened(plain):
                if len(index[spelling]) < _MAX_ALIKE:
                    index[spelling].append(plain)
        return dict(index)

    def likely_typo(self, key: str) -> str | None:
        """Returns a key that differs in letter case, in - and _, or by one typo."""
        plain = _plain(key)
        if plain in self._keys or len(plain) > _LONGEST or not self._keys:
            return self._keys.get(plain)
        alike = (other for spelling in _shortened(plain) for other in self._index.get(spelling, ()))
        return next((self._keys[other] for other in alike if _one_typo_apart(plain, other)), None)

    def certain_typo(self, key: str) -> str | None:
        """In a map that takes any key, "port" beside "ports", or "zone1" beside "zone2", is no mistake."""
        found = self.likely_typo(key)
        if not found or found.lower() == key.lower():
            return found
        return found if _stem(found) != _stem(key) and max(len(found), len(key)) >= _SHORTEST else None

    def resembling(self, key: str) -> str | None:
        """This compares with every key, so only the first few mistakes in a map get it."""
        self._searches += 1
        if self._searches > _MAX_SEARCHES or len(key) > _LONGEST:
            return None
        return next((self._keys[plain] for plain in get_close_matches(_plain(key), self._keys, 1, 0.7)), None)


def _plain(key: str) -> str:
    return key.lower().replace("-", "").replace("_", "")


def _stem(key: str) -> str:
    return _DIGITS.sub("", _plain(key)).removesuffix("s")


def _shortened(word: str) -> list[str]:
    return [word[:index] + word[index + 1 :] for index in range(len(word) + 1)]


def _one_typo_apart(one: str, other: str) -> bool:
    """A typo is a letter too many, too few or wrong, or two that changed places."""
    start = next((index for index, (a, b) in enumerate(zip(one, other)) if a != b), min(len(one), len(other)))
    one, other = one[start:], other[start:]
    return one[1:] in (other, other[1:]) or one == other[1:] or one == other[1::-1] + other[2:]
