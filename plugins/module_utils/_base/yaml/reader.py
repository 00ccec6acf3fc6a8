"""Reads YAML the way Helm does. Messages give a line, never the text on it, which may be a secret."""

from __future__ import annotations

import base64
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..errors import Failure
from .library import pyyaml
from .scalars import key_text, resolve

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 100
MAX_ALIAS_NODES = 1_000_000
MAX_ALIAS_BYTES = 4 * MAX_BYTES

_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels. Flatten it."
_CORE = "tag:yaml.org,2002:"
_RESOLVED_TAGS = frozenset(_CORE + name for name in ("null", "bool", "int", "float"))


class Mark(NamedTuple):
    """A mark says where a key stands, and how its value was written."""

    line: int
    spelling: str | None  # of an unquoted scalar
    repeats: tuple[int, ...] = ()  # earlier lines with the same key, which this one replaces
    anchors: bool = False  # whether the value defines an anchor, at any depth
    merged_over: int | None = None  # an earlier line with the same key and another value, which `<<` replaces by this


class Located(dict[str, Any]):
    """This map knows where each of its keys stands."""

    __slots__ = ("marks",)
    marks: dict[str, Mark]


class LocatedList(list[Any]):
    """This list knows where each of its items stands, by the index as text."""

    __slots__ = ("marks",)
    marks: dict[str, Mark]


class Stream(NamedTuple):
    """Aliases share their anchor's objects, so callers must copy before they change a document."""

    documents: list[Any]
    starts: list[int]  # the first line of each document
    tags: list[tuple[str, int]]  # tags that Helm ignores, such as !vault, with their lines


def read_stream(text: bytes | str, name: str, located: bool = False, verbatim: bool = False) -> Stream:
    """With `located`, every map is a `Located`. With `verbatim`, a number or boolean is the text that spells it."""
    if len(text) > MAX_BYTES:
        raise Failure(f"{name} is larger than the limit of {MAX_BYTES >> 20} MiB. Split it into several files.")
    yaml = pyyaml()
    try:
        return _Builder(yaml.parse(text, Loader=yaml.CBaseLoader), name, located, verbatim).stream()
    except yaml.MarkedYAMLError as error:
        cause = " ".join(filter(None, (error.problem, error.context)))
        line = error.problem_mark.line + 1
        if "nesting depth" in cause:  # libyaml reads ahead, and may reach its own limit before we reach ours
            raise Failure(f"{name}, line {line}: {_TOO_DEEP}") from None
        raise Failure(f"{name}, line {line}: invalid YAML: {cause}. {_advice(text, line)}.") from None
    except yaml.reader.ReaderError as error:
        raise Failure(f"{name}, byte {error.position}: {error.reason}. Save the file as UTF-8 text.") from None


def _advice(text: bytes | str, line: int) -> str:
    """Text that was pasted from a page brings along things that an editor hardly shows."""
    lines = (text.decode(errors="replace") if isinstance(text, bytes) else text).split("\n", line)[:line][-3:]
    if any("\xa0" in each for each in lines):
        return "Replace the no-break space on or just before this line with a plain one"
    if lines[-1].startswith("```"):
        return "Remove the ``` lines, which are Markdown"
    return "Check the indentation (spaces, not tabs) and the quotes"


def read_document(text: bytes | str, name: str) -> Any:
    """Return the first document, or None."""
    return next(iter(read_stream(text, name).documents), None)


def mark_of(parent: Any, step: str | int) -> Mark | None:
    """Return where an entry of a map or a list stands, if the two came from a file."""
    return parent.marks.get(str(step)) if isinstance(parent, (Located, LocatedList)) else None


def walk(value: Any, address: tuple[Any, ...] = (), mark: Mark | None = None) -> Iterator[tuple[Any, Any, Mark | None]]:
    """Yield the value, then every map, list and scalar inside it, each with the keys and indexes that lead to it."""
    yield address, value, mark
    if isinstance(value, (dict, list)):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk(item, (*address, step), mark_of(value, step))


class _Anchor(NamedTuple):
    value: Any
    nodes: int
    size: int
    height: int
    spelling: str | None


class _Builder:
    def __init__(self, events: Iterator[Any], name: str, located: bool, verbatim: bool) -> None:
        self._events, self._name, self._located, self._verbatim = events, name, located, verbatim
        self._yaml = pyyaml()
        self._anchors: dict[str, _Anchor] = {}
        self._tags: list[tuple[str, int]] = []
        self._defined = self._nodes = self._size = self._alias_nodes = self._alias_size = self._deepest = 0

    def stream(self) -> Stream:
        documents, starts = [], []
        for event in self._events:
            if isinstance(event, self._yaml.DocumentStartEvent):
                self._anchors.clear()
                starts.append(event.start_mark.line + 1)
                documents.append(self._node(next(self._events), 0))
        return Stream(documents, starts, self._tags)

    def _refuse(self, event: Any, problem: str) -> Failure:
        return Failure(f"{self._name}, line {event.start_mark.line + 1}: {problem}")

    def _reach(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._refuse(event, _TOO_DEEP)
        self._deepest = max(self._deepest, depth)

    def _node(self, event: Any, depth: int) -> Any:
        if event.anchor is None:
            return self._content(event, depth)
        if isinstance(event, self._yaml.AliasEvent):
            return self._alias(event, depth)
        nodes, size, deepest, self._deepest = self._nodes, self._size, self._deepest, depth
        value = self._content(event, depth)
        self._defined += 1
        height = self._deepest - depth
        self._anchors[event.anchor] = _Anchor(value, self._nodes - nodes, self._size - size, height, _spelling(event))
        self._deepest = max(deepest, self._deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        anchor = self._anchors.get(event.anchor)
        if anchor is None:
            raise self._refuse(event, "an alias has no anchor. Define it earlier in this file, or quote the value.")
        self._nodes += anchor.nodes
        self._size += anchor.size
        self._alias_nodes += anchor.nodes
        self._alias_size += anchor.size
        if self._alias_nodes > MAX_ALIAS_NODES or self._alias_size > MAX_ALIAS_BYTES:
            raise self._refuse(
                event,
                f"aliases expand past the limit of {MAX_ALIAS_NODES:,} values or {MAX_ALIAS_BYTES >> 20} MiB. "
                "Use fewer aliases of aliases.",
            )
        self._reach(event, depth + anchor.height)
        return anchor.value

    def _content(self, event: Any, depth: int) -> Any:
        self._nodes += 1
        if event.tag and not event.tag.startswith(_CORE):
            self._tags.append((event.tag, event.start_mark.line + 1))
        if isinstance(event, self._yaml.ScalarEvent):
            return self._scalar(event)
        self._reach(event, depth + 1)
        if isinstance(event, self._yaml.MappingStartEvent):
            return self._mapping(depth + 1)
        return self._sequence(depth + 1)

    def _sequence(self, depth: int) -> list[Any]:
        items: list[Any] = LocatedList() if self._located else []
        marks: dict[str, Mark] = {}
        for item in self._events:
            if isinstance(item, self._yaml.SequenceEndEvent):
                break
            items.append(self._node(item, depth))
            if self._located:
                marks[str(len(marks))] = Mark(item.start_mark.line + 1, self._value_spelling(item))
        if isinstance(items, LocatedList):
            items.marks = marks
        return items

    def _value_spelling(self, event: Any) -> str | None:
        return self._anchors[event.anchor].spelling if isinstance(event, self._yaml.AliasEvent) else _spelling(event)

    def _scalar(self, event: Any) -> Any:
        self._size += len(event.value)
        if event.tag == _CORE + "binary":
            try:
                return base64.b64decode(event.value).decode(errors="replace")
            except ValueError:
                raise self._refuse(event, "a !!binary value is not base64. Encode it, or remove the tag.") from None
        if (event.tag or event.style) and event.tag not in _RESOLVED_TAGS:
            return event.value
        value = resolve(event.value)
        if isinstance(value, float) and not math.isfinite(value):
            raise self._refuse(event, "Helm accepts neither .inf nor .nan. Quote the value.")
        return event.value if self._verbatim and value is not None else value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = Located() if self._located else {}
        marks: dict[str, Mark] = {}
        own: set[str] = set()
        for key_event in self._events:
            if isinstance(key_event, self._yaml.MappingEndEvent):
                break
            key = self._node(key_event, depth)
            value_event, defined = next(self._events), self._defined
            value = self._node(value_event, depth)
            if key == "<<" and _spelling(key_event):
                self._merge(key_event, value, mapping, marks, own)
                continue
            if key is None or isinstance(key, (dict, list)):
                raise self._refuse(
                    key_event, "a key is null, a list or a map. Quote it, and any value that starts with {{."
                )
            key = key_text(key)
            if self._located:
                repeats = (*marks[key].repeats[-9:], marks[key].line) if key in own else ()
                marks[key] = Mark(
                    key_event.start_mark.line + 1, self._value_spelling(value_event), repeats, self._defined > defined
                )
                own.add(key)
            mapping[key] = value
        if isinstance(mapping, Located):
            mapping.marks = marks
        return mapping

    def _merge(self, event: Any, sources: Any, mapping: dict[str, Any], marks: dict[str, Mark], own: set[str]) -> None:
        """Unlike PyYAML, Helm lets `<<` replace the map's `own` keys that stand before it."""
        before = {key: (mapping[key], marks[key]) for key in own}
        for source in reversed(sources) if isinstance(sources, list) else (sources,):
            if not isinstance(source, dict):
                raise self._refuse(event, "<< needs a map or a list of maps. Point it at a map's anchor.")
            mapping.update(source)
            if isinstance(source, Located):
                marks.update(source.marks)
        for key, (value, mark) in before.items():
            if mapping[key] != value:
                marks[key] = marks[key]._replace(merged_over=mark.merged_over or mark.line)


def _spelling(event: Any) -> str | None:
    return None if getattr(event, "style", "not a scalar") or event.tag else str(event.value)
