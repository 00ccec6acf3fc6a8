"""Records which keys of a release hold secrets. docs/architecture.md describes the format.

The record is a set of labels, since labels are all that Helm copies to a revision that is made by hand.
"""

from __future__ import annotations

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .._model.merge import KeyPath
from .._model.stamp import SECRET_KEYS

_COUNT = f"{SECRET_KEYS}.count"
_DIGEST_LENGTH, _PER_LABEL = 12, 5  # a label holds 63 characters


@dataclass(frozen=True)
class SecretKeys:
    digests: frozenset[str] = frozenset()
    bloom: int = 0  # the filter that version 1.1.0 recorded in place of the digests

    @classmethod
    def read(cls, labels: Mapping[str, str]) -> SecretKeys:
        """Helm keeps the labels of a longer list through an upgrade, so only those within the count are read."""
        count, bloom = labels.get(_COUNT, ""), labels.get(SECRET_KEYS, "")
        numbers = range(min(int(count), len(labels)) if count.isdecimal() else 0)
        text = "".join(labels.get(f"{SECRET_KEYS}.{number}", "") for number in numbers)
        return cls(frozenset(_cut(text, _DIGEST_LENGTH)), int(bloom, 16) if re.fullmatch("[0-9a-f]+", bloom) else 0)

    def plus(self, paths: Iterable[KeyPath]) -> SecretKeys:
        return SecretKeys(self.digests.union(map(_digest, paths)), self.bloom)

    def labels(self) -> dict[str, str]:
        """These replace whatever list a revision has inherited."""
        parts = _cut("".join(sorted(self.digests)), _DIGEST_LENGTH * _PER_LABEL)
        numbered = {f"{SECRET_KEYS}.{number}": part for number, part in enumerate(parts)}
        return {SECRET_KEYS: f"{self.bloom:x}", _COUNT: str(len(parts)), **numbered}

    def covers(self, paths: Iterable[KeyPath]) -> bool:
        return all(path in self for path in paths)

    def __contains__(self, path: KeyPath) -> bool:
        checksum = zlib.crc32(".".join(path).encode(errors="replace"))
        in_bloom = all(self.bloom >> (checksum >> shift) % 251 & 1 for shift in (0, 8, 16))
        return in_bloom or _digest(path) in self.digests

    def __bool__(self) -> bool:
        return bool(self.digests or self.bloom)


def _digest(path: KeyPath) -> str:
    return base64.b32encode(hashlib.sha256(json.dumps(path).encode()).digest()).decode().lower()[:_DIGEST_LENGTH]


def _cut(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(0, len(text), length)]
