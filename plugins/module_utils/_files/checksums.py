"""Computes the SHA-256 of texts and files."""

from __future__ import annotations

import hashlib
from pathlib import Path


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_checksum(path: Path) -> str:
    """The file is read in blocks, since it may be a layer of gigabytes."""
    content = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            content.update(block)
    return content.hexdigest()
