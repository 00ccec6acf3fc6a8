"""Holds the secrets of one release, and masks them in texts and in trees of values."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._base.search import Search
from .._model.merge import KeyPath
from .secrecy import MASK, Redactor, masked


class Secrets:
    def __init__(self, texts: Iterable[str] = (), paths: Iterable[KeyPath] = (), names: Iterable[str] = ()) -> None:
        """`paths` are those of secret values. `names` are shown anyway, as those of the release and its objects are.

        A secret often equals a name, such as "postgres". Masking that word in a text would hide which object is
        meant, and would tell the reader what the secret is.
        """
        self.texts, self._paths, self._names = frozenset(texts), frozenset(paths), frozenset(names)
        self._redactor = Redactor(self.texts - Search(self.texts).found_in(" ".join(self._names)))

    def plus(self, texts: Iterable[str], names: Iterable[str] = ()) -> Secrets:
        return Secrets(self.texts.union(texts), self._paths, self._names.union(names))

    def mask_text(self, text: str, keep_lines: bool = False) -> str:
        return self._redactor.scrub(text, keep_lines)

    def mask_tree(self, values: Any) -> Any:
        """Return a copy of the values that is safe to show. Those that only look secret are masked too."""
        return masked(self._without_known(values, ()))

    def _without_known(self, value: Any, path: KeyPath) -> Any:
        if isinstance(value, dict):
            return {key: self._without_known(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._without_known(item, (*path, str(index))) for index, item in enumerate(value)]
        if path in self._paths:
            return MASK
        return self.mask_text(value) if isinstance(value, str) else value
