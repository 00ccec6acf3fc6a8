"""Finds the data of Secrets and ConfigMaps that every API server refuses. Once redacted, that data would look valid."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._model.manifest import Object, group_of

_BASE64 = re.compile(r"[A-Za-z0-9+/]*={0,2}")
_IS_ENCODED = {"Secret": {"data": True, "stringData": False}, "ConfigMap": {"data": False, "binaryData": True}}


def refused_data(item: Object) -> Iterator[str]:
    """No message quotes a value, which may be a secret."""
    if group_of(item):
        return
    for section, is_encoded in _IS_ENCODED.get(str(item.get("kind")), {}).items():
        entries = item.get(section)
        if not isinstance(entries, dict):
            continue
        for key, value in entries.items():
            if not isinstance(value, (str, type(None))):
                yield f"{key} in {section} must be a string, so it needs quotes"
            elif is_encoded and not _is_base64(value or ""):
                yield f"{key} in {section} must be in base64"


def _is_base64(text: str) -> bool:
    """The server skips line breaks, and needs the padding."""
    letters = text.replace("\r", "").replace("\n", "")
    return len(letters) % 4 == 0 and bool(_BASE64.fullmatch(letters))
