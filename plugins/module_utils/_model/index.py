"""Finds one chart's versions in a repository's index, which Helm has already checked.

Parsing megabytes of YAML takes Python seconds, so this reads only the layout that programs write. Wherever the layout
or Helm's choice is in doubt the answer is None, and the caller leaves the question to Helm.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

from .lock import DEVEL
from .versions import in_range, is_range, parse_version

_ENTRIES = re.compile(r"(?:\A|\n)entries: *(?=\n( +)[^\s#-])")
_END = re.compile(r"\n[^\s#]")
_NAME = re.compile(r"""(["']?)([\w.+-]+)\1: *(?:\n|\Z)""", re.ASCII)
_ITEM = re.compile(r"( +)- +(?=\w)")
_ANCHOR_OR_ALIAS = re.compile(r"[:\[,-] +[&*][\w-]+(?:\n|\Z|[ ,\]])")
_VALUE = r""": +(["']?)([\w.+:-]*)\1 *(?:\n|\Z)"""
_WHOLE_VERSION = re.compile(r"v?\d+\.\d+\.\d+")  # YAML makes a number of a shorter one


class Offer(NamedTuple):
    version: str
    digest: str | None  # of the archive. An index may have none


class Index:
    def __init__(self, content: bytes) -> None:
        text = content.decode(errors="surrogateescape")
        self._lists = _json_lists(text)
        self._sections = {} if self._lists else _yaml_sections(text.replace("\r\n", "\n"))

    def only(self, name: str) -> bytes | None:
        """Returns an index with all versions of this chart and no other, which Helm reads much faster."""
        if name in self._lists:
            return json.dumps({"apiVersion": "v1", "entries": {name: self._lists[name]}}).encode()
        section = self._section(name)
        if section is None:
            return None
        indent, body = section
        return f"apiVersion: v1\nentries:\n{indent}{json.dumps(name)}:\n{body}\n".encode(errors="surrogateescape")

    def offers(self, name: str) -> list[Offer] | None:
        if name in self._lists:
            found = [(each.get("version"), each.get("digest")) for each in self._lists[name] if isinstance(each, dict)]
        else:
            section = self._section(name)
            found = _versions_in(section[1]) if section else []
        if not found or not all(_is_plain(version) for version, _ in found):
            return None
        return [Offer(str(version), _digest(digest)) for version, digest in found]

    def choice(self, name: str, wanted: str) -> Offer | None:
        """Returns the version that every Helm takes for the range: that very text, or else the newest that fits."""
        offers = self.offers(name)
        if not (offers and is_range(wanted)):
            return None
        best = [each for each in offers if each.version == wanted]
        if not best:
            ranked = [(parse_version(each.version), each) for each in offers if in_range(each.version, wanted)]
            newest = max((rank for rank, _ in ranked if rank), default=None)
            if newest is None or not (newest.stable or wanted == DEVEL):  # Helms differ on ranges with prereleases
                return None
            best = [each for rank, each in ranked if rank == newest]
        return best[0] if len(best) == 1 else None  # Helm's order among equals is not defined

    def _section(self, name: str) -> tuple[str, str] | None:
        found = self._sections.get(name, [])
        return found[0] if len(found) == 1 and not _ANCHOR_OR_ALIAS.search(found[0][1]) else None


def _json_lists(text: str) -> dict[str, list[Any]]:
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {name: each for name, each in json.loads(text)["entries"].items() if isinstance(each, list)}
    return {}


def _yaml_sections(text: str) -> dict[str, list[tuple[str, str]]]:
    """Returns, by chart, the indentation of its name and the lines below the name."""
    start = _ENTRIES.search(text)
    if not start:
        return {}
    end, indent = _END.search(text, start.end()), start[1]
    sections = defaultdict(list)
    for part in re.split(rf"\n{indent}(?=[^\s#-])", text[start.end() : end.start() if end else None]):
        if name := _NAME.match(part):
            sections[name[2]].append((indent, part[name.end() :]))
    return sections


def _versions_in(section: str) -> list[tuple[Any, Any]]:
    """Returns each item's version and digest. A dependency's version is indented further."""
    first = _ITEM.match(section)
    if not first:
        return []
    indent = " " * first.end()
    patterns = [re.compile(rf"\n{indent}{field}{_VALUE}", re.ASCII) for field in ("version", "digest")]
    found = []
    for item in f"\n{section}".split(f"\n{first[1]}-")[1:]:
        lines = f"\n{first[1]} {item}"
        version, digest = (match[2] if match else None for match in (each.search(lines) for each in patterns))
        found.append((version, digest))
    return found


def _is_plain(version: Any) -> bool:
    return isinstance(version, str) and bool(_WHOLE_VERSION.match(version) and parse_version(version))


def _digest(text: Any) -> str | None:
    found = re.fullmatch("(?:sha256:)?([0-9a-f]{64})", str(text).lower())
    return f"sha256:{found[1]}" if found else None
