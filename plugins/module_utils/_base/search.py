"""Finds many words in a text at once."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

_LONGEST_START = 8


class Search:
    """The cost of a search grows with the text, but not with the number of words. An alternation's would."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = frozenset(words) - {""}
        self._width = min(_LONGEST_START, *map(len, self._words)) if self._words else 0
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)  # of the words with each start
        for word in self._words:
            self._lengths[word[: self._width]].add(len(word))
        letters = ("".join(map(re.escape, sorted(set(column)))) for column in zip(*self._lengths))
        self._possible_start = re.compile("(?=" + "".join(f"[{each}]" for each in letters) + ")")

    def matches(self, text: str) -> Iterator[tuple[int, str]]:
        """Yield each word that occurs, with its position, from left to right. Matches may overlap."""
        if not self._words:
            return
        for found in self._possible_start.finditer(text):
            start = found.start()
            for length in self._lengths.get(text[start : start + self._width], ()):
                if start + length <= len(text) and (word := text[start : start + length]) in self._words:
                    yield start, word

    def found_in(self, text: str) -> set[str]:
        return {word for _, word in self.matches(text)}
