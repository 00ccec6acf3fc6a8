"""Finds the key that a misspelt one stands for, in a time that does not grow with the number of keys."""

from __future__ import annotations

import re
from collections.abc import Iterable
from difflib import get_close_matches

_LONGEST = 64
_SHORTEST = 5  # shorter words are one letter apart by chance
_MAX_COMPARISONS = 2000


class Speller:
    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = {_plain(key): key for key in sorted(keys, reverse=True) if len(key) <= _LONGEST}
        self._shortened = {short: key for plain, key in self._keys.items() for short in _shortened(plain)}
        self._comparisons = 0

    def slip(self, key: str) -> str | None:
        """A key that differs in letter case, in - and _, or by one slip of the finger."""
        plain = _plain(key)
        if len(plain) > _LONGEST:
            return None
        spellings = (plain, *_shortened(plain))
        found = (index.get(spelling) for spelling in spellings for index in (self._keys, self._shortened))
        return next(filter(None, found), None)

    def certain_slip(self, key: str) -> str | None:
        """For a map that takes any key, where "port" beside "ports", or "zone1" beside "zone2", is no mistake."""
        found = self.slip(key) if len(key) >= _SHORTEST else None
        if not found or _plain(found) == _plain(key):
            return found if found and found.lower() == key.lower() else None
        return found if _stem(found) != _stem(key) else None

    def resembling(self, key: str) -> str | None:
        self._comparisons += len(self._keys)
        if self._comparisons > _MAX_COMPARISONS + len(self._keys) or len(key) > _LONGEST:
            return None
        return next((self._keys[plain] for plain in get_close_matches(_plain(key), self._keys, 1, 0.72)), None)


def _plain(key: str) -> str:
    return key.lower().replace("-", "").replace("_", "")


def _stem(key: str) -> str:
    return re.sub("[^a-z]", "", key.lower()).removesuffix("s")


def _shortened(word: str) -> list[str]:
    return [word[:index] + word[index + 1 :] for index in range(len(word))] if len(word) > 2 else []
