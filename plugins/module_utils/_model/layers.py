"""The user's values: files and inline values in order, then the --set options."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

from .._base.errors import Failure
from .._base.yaml.reader import Located, Mark, Stream, read_stream, walk
from .._base.yaml.writer import write_document
from .merge import KeyPath, merge
from .origin import GENERATED, Origin, Origins
from .sections import OwnGlobal, overruled_globals, section_of
from .settings import Setting, in_helms_order
from .stacked import apart, need_order, side_by_side
from .written import Spelling

REUSED = "reused values"  # the name of that layer
HOTFIX = "override"  # the name of the variable, and of the layer that keeps it on top
_HELM_4_BUFFER = 4096
_RARE_MARKER = re.compile(rb"^(\xef\xbb\xbf)?(%|---[ \t]*[^\s#])", re.MULTILINE)  # a directive, or content beside ---


@dataclass(frozen=True, eq=False)
class Layer:
    name: str  # as users know it; for a file, its path
    text: bytes
    path: str | None = None  # if it is a file
    source: Stream | None = None  # what stands for `stream`, if users never see `text` and its lines
    whole: Layer | None = None  # the file of which this is one release's section
    secret: bool = False  # all its values are
    written: Layer | None = None  # the layer with `key+` and its kin, if this one has their results instead
    own_globals: tuple[OwnGlobal, ...] = field(
        default=(), repr=False
    )  # of a section, that its file's `global` sets too

    @classmethod
    def inline(cls, name: str, values: Mapping[str, Any]) -> Layer:
        text = write_document(values).encode()
        return cls(name, text, source=read_stream(text, name))

    def section(self, release: str, lower: Sequence[Mapping[str, Any]] = ()) -> Layer:
        """Returns what a subchart named like the release would get from this file. Its keys keep their lines.

        If this layer is one of those that a file is generated from, `lower` are the others below it.
        """
        for document in self.parts(4):
            if any(f"{release}{sign}" in document for sign in "+-="):
                raise Failure(
                    f'{self.name}: "{release}" is a release, so no sign can follow it. Edit its keys instead.'
                )
            if not isinstance(document.get(release) or {}, dict):
                raise Failure(f'{self.name}: "{release}" is not a dictionary. Put that release\'s values under it.')
        documents: list[dict[str, Any]] = []
        overruled: list[OwnGlobal] = []
        for parts in map(apart, self.documents(4)):
            for index, part in enumerate(parts):
                documents += section_of(part, release, [*lower, *parts[:index]])
            overruled += overruled_globals(parts, release)
        merged = side_by_side(documents) if need_order(documents) else reduce(_laid_with_lines, documents, {})
        text, source = write_document(merged).encode(), Stream([merged], [1], [])
        return Layer(self.name, text, source=source, whole=self, secret=self.secret, own_globals=tuple(overruled))

    def rewritten(self, parts: list[dict[str, Any]], helm_major: int) -> Layer:
        """Returns the layer with other maps in place of its `parts`. It still knows the lines that users see."""
        rest, documents = iter(parts), list(self.stream.documents)
        # The documents that Helm 3 ignores stay, so that the file is still refused for them.
        for index, document in enumerate(documents[:1] if helm_major == 3 else documents):
            if document:
                documents[index] = reduce(_laid_with_lines, [next(rest) for part in apart(document) if part], {})
        if documents == self.stream.documents:
            return self
        text = "---\n".join(write_document(each or {}) for each in documents).encode()
        return replace(self, text=text, source=self.stream._replace(documents=documents), written=self)

    @property
    def as_written(self) -> Layer:
        return self.written or self

    @property
    def is_generated(self) -> bool:
        return (self.whole or self.as_written).text.startswith(GENERATED.encode())

    def key_at(self, line: int) -> str:
        """A line inside a list or a long string belongs to the key above it. A section has its whole file's lines."""
        keys = (self.whole or self.as_written)._keys_by_line
        index = bisect_left(keys, (line + 1, ""))
        return keys[index - 1][1] if index else ""

    @cached_property
    def _keys_by_line(self) -> list[tuple[int, str]]:
        entries = (each for each in walk(next(iter(self.documents(3)), {})) if int not in map(type, each[0]))
        return sorted((mark.line, ".".join(map(str, address))) for address, _value, mark in entries if mark)

    @cached_property
    def stream(self) -> Stream:
        """The maps of a file are `Located`."""
        stream = self.source or read_stream(self.text, self.name, located=True)
        for document, line in zip(stream.documents, stream.starts):
            if not isinstance(document, (dict, type(None))):
                found = "a list" if isinstance(document, list) else "a single value"
                raise Failure(f'{self.name}, line {line}: the top level is {found}. Write "key: value" lines.')
        return stream

    def documents(self, helm_major: int) -> list[dict[str, Any]]:
        """Helm 3 reads only the first document of a file; Helm 4 merges all."""
        documents = self.stream.documents
        return [document for document in (documents[:1] if helm_major == 3 else documents) if document]

    def parts(self, helm_major: int) -> list[dict[str, Any]]:
        """Returns the maps to merge, lowest first. One document may carry several, if they edit each other."""
        return [part for document in self.documents(helm_major) for part in apart(document) if part]

    @cached_property
    def text_for_helm(self) -> bytes:
        """Returns the text itself, unless Helm 4 would misread it. That Helm takes a file apart as lines of UTF-8."""
        is_utf_16 = self.text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        has_markers = len(self.stream.documents) > 1 or _RARE_MARKER.search(self.text)
        if is_utf_16 or has_markers or self.fills_helms_buffer or self._ends_inside_a_block:
            return "---\n".join(write_document(each or {}) for each in self.stream.documents).encode()
        return self.text

    @property
    def _ends_inside_a_block(self) -> bool:
        """Helm 4 ends the last line, and so would add a newline to the value."""
        if self.text.endswith(b"\n") or not (b"|" in self.text or b">" in self.text):
            return False
        return read_stream(self.text + b"\n", self.name).documents != self.stream.documents

    @property
    def fills_helms_buffer(self) -> bool:
        """Helm 4 would drop a last line that has no newline and exactly fills its buffer."""
        length = len(self.text) - self.text.rfind(b"\n") - 1
        return length > 0 and length % _HELM_4_BUFFER == 0

    @property
    def vault_lines(self) -> list[int]:
        """Helm would deploy the ciphertext of these."""
        return [line for tag, line in self.stream.tags if tag in ("!vault", "!vault-encrypted")]


def _laid_with_lines(lower: Any, upper: Any) -> Any:
    if not isinstance(lower, dict) or not isinstance(upper, dict):
        return upper
    laid = Located({**lower, **{key: _laid_with_lines(lower.get(key), item) for key, item in upper.items()}})
    laid.marks = {**getattr(lower, "marks", {}), **getattr(upper, "marks", {})}
    return laid


class Source(NamedTuple):
    """Says where an edited list, one of its entries, or a field of an entry was written."""

    name: str  # of the layer, or of a chart's values.yaml
    mark: Mark | None
    layer: Layer | None = None  # as written; None for a chart's default

    @property
    def line(self) -> int | None:
        return self.mark.line if self.mark else None


@dataclass(frozen=True, eq=False)
class Values:
    layers: tuple[Layer, ...] = ()
    settings: tuple[Setting, ...] = ()
    secret_keys: tuple[str, ...] = ()
    secret_texts: frozenset[str] = field(default=frozenset(), repr=False)  # as from a vault
    stack: Mapping[str, str] = field(default_factory=dict)  # the chart of each release that has a section in the files
    spellings: tuple[Spelling, ...] = field(default=(), repr=False)
    origins: Mapping[str, Origins] = field(default_factory=dict, repr=False)  # by the name of a generated layer
    edited: Mapping[KeyPath, Source] = field(default_factory=dict, repr=False)  # in the lists of `key+` and `key-`
    edits: Mapping[KeyPath, str] = field(default_factory=dict, repr=False)  # the place of each such key, with its sign
    replaced: tuple[KeyPath, ...] = ()  # the maps of `key=`, if defaults had to leave the chart's copy for them
    idle_removals: tuple[str, ...] = ()  # the place of each entry of `key-` that a reused list does not hold
    unused: tuple[Layer, ...] = ()  # its sections of a stack's files, if the release takes no values

    def origin_of(self, name: str, line: int | None) -> Origin | None:
        """Returns what put this line into the layer of this name, if the layer was generated from variables."""
        layers = (*self.layers, *self.unused) if name in self.origins else ()
        layer = next((each for each in layers if each.name == name), None)
        return self.origins[name].get(layer.key_at(line)) if layer and line else None

    def sources_of_entries(self, path: KeyPath, value: Any) -> list[Source]:
        """Returns where each entry of an edited list was written last. Any other value has no such sources."""
        if path not in self.edited or not isinstance(value, list):
            return []
        sources = {index: self.edited.get((*path, str(index))) for index in range(len(value))}
        for setting in in_helms_order(self.settings):
            for address, _value in setting.assignments():
                if address[: len(path)] == path[: len(address)]:
                    indexes = address[len(path) : len(path) + 1] or range(len(value))
                    sources.update({x: Source(setting.flag, None) for x in indexes if isinstance(x, int)})
        return [sources[index] or self.edited[path] for index in range(len(value))]

    def merged(self, helm_major: int) -> dict[str, Any]:
        """Returns what Helm lays over the chart's defaults, and stores with the release. Do not change it."""
        return self.readings[-1 if helm_major > 3 else 0]

    @cached_property
    def readings(self) -> list[dict[str, Any]]:
        """Returns the merged values, once for each Helm if the two differ. Asking Helm would cost a process."""
        several = any(len(layer.stream.documents) > 1 for layer in self.layers)
        readings = [self._merge(major) for major in ((3, 4) if several else (3,))]
        return readings[:1] if readings[0] == readings[-1] else readings

    def _merge(self, helm_major: int) -> dict[str, Any]:
        merged = merge(part for layer in self.layers for part in layer.parts(helm_major))
        for setting in in_helms_order(self.settings):
            merged = setting.applied_to(merged)
        return merged
