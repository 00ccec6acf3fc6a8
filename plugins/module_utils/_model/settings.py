"""Helm's --set family. We apply these options as Helm would, so that their values stay off its command line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Union

from .._base.errors import Failure

FLAGS = {
    "json": "--set-json",
    "raw": "--set",
    "string": "--set-string",
    "file": "--set-file",
    "literal": "--set-literal",
}
Address = tuple[Union[str, int], ...]

_MAX_INDEX = 65536  # Helm's limit
_MAX_NESTING = 31  # Helm's limit
_KEY = re.compile(r"((?:\\.|[^\\=,])+)=", re.DOTALL)
_LITERAL_KEY = re.compile(r"([^=]+)=")
_NAME = r"(?:\\.|[^\\.\[])+(?:\[\d{1,9}\])*"
_WELL_FORMED = re.compile(rf"{_NAME}(?:\.{_NAME})*", re.DOTALL)
_STEP = re.compile(r"\[(\d{1,9})\]|((?:\\.|[^\\.\[])+)", re.DOTALL)
_VALUE = re.compile(r"\{((?:\\.|[^\\}])*)\},?|((?:\\.|[^\\,])*)\\?,?", re.DOTALL)
_ITEM = re.compile(r"(?:^|,)((?:\\.|[^\\,])*)", re.DOTALL)
_INTEGER = re.compile(r"0|[-+][0-9]{1,19}|[1-9][0-9]{0,18}")


class Int64(int):
    """This is a number from --set. A template prints it as 10000000, and the same number from a file as 1e+07."""


class FileText(str):
    """This is what --set-file read. Helm passes on `content` even if it is not UTF-8."""

    content: bytes


@dataclass(frozen=True)
class Setting:
    kind: str  # a key of FLAGS
    text: str
    files: Mapping[str, bytes] = field(default_factory=dict, compare=False, repr=False)  # by path, for --set-file

    @property
    def flag(self) -> str:
        return FLAGS[self.kind]

    def assignments(self) -> Iterator[tuple[Address, Any]]:
        if self.kind == "json" and self.text.lstrip().startswith("{"):
            raise self.refusal("holds a whole JSON object, which only some Helms accept. Pass it as values instead")
        position = 0
        literal = self.kind == "literal"  # to it, a backslash and a comma are letters like any other
        while position < len(self.text):
            key = (_LITERAL_KEY if literal else _KEY).match(self.text, position)
            if not key:
                raise self.refusal("has a part that is not key=value. Write a comma inside a value as \\,")
            spelling = key[1].replace("\\", "\\\\") if literal else key[1]
            address = tuple(int(index) if index else _unescape(name) for index, name in _STEP.findall(spelling))
            too_far = any(isinstance(step, int) and step > _MAX_INDEX for step in address)
            if too_far or not _WELL_FORMED.fullmatch(spelling) or len(address) > _MAX_NESTING:
                raise self.refusal("has a key that Helm does not accept. Pass it as values instead")
            value, position = self._value(key.end())
            yield address, value

    def applied_to(self, values: dict[str, Any]) -> dict[str, Any]:
        for address, value in self.assignments():
            if conflict := _conflict(values, address):
                raise self.refusal(f'reaches into "{key_of(conflict)}", which has another type. Set that key whole')
            values = assign(values, address, value)
        return values

    def paths(self) -> Iterator[str]:
        """Yields the files that the option names."""
        position = 0
        while self.kind == "file" and (key := _KEY.match(self.text, position)):
            value = self._value_at(key.end())
            yield from map(_unescape, [value[2]] if value[1] is None else _ITEM.findall(value[1]))
            position = value.end()

    def refusal(self, problem: str) -> Failure:
        key = re.match(r"[\w.\\/[\]-]+(?==)", self.text)  # anything else may be a secret
        return Failure(
            f'The {self.flag} option for "{key[0][:40]}" {problem}.' if key else f"A {self.flag} option {problem}."
        )

    def _value(self, start: int) -> tuple[Any, int]:
        if self.kind == "literal":
            return self.text[start:], len(self.text)
        if self.kind == "json":
            rest = self.text[start:].lstrip()
            try:
                value, used = json.JSONDecoder().raw_decode(rest) if rest[:1] not in ("", ",") else (None, 0)
            except ValueError:
                raise self.refusal("is not valid JSON. Quote its strings") from None
            except RecursionError:
                raise self.refusal("is nested too deeply. Flatten it") from None
            return value, len(self.text) - len(rest[used:].lstrip().removeprefix(","))
        found = self._value_at(start)
        if found[1] is not None:
            return [self._typed(_unescape(item)) for item in _ITEM.findall(found[1])], found.end()
        return self._typed(_unescape(found[2])), found.end()

    def _value_at(self, start: int) -> re.Match[str]:
        found = next(_VALUE.finditer(self.text, start))  # the pattern matches the empty text, so it matches here
        if found[1] is None and found[2].startswith("{"):
            raise self.refusal("has a list without its closing brace. Add it, or write a leading brace as \\{")
        return found

    def _typed(self, text: str) -> Any:
        if self.kind == "file":
            read = FileText(self.files[text].decode(errors="replace"))
            read.content = self.files[text]
            return read
        if self.kind == "string":
            return text
        if _INTEGER.fullmatch(text) and -(2**63) <= int(text) < 2**63:
            return Int64(text)
        return {"true": True, "false": False, "null": None}.get(text.lower(), text)


def in_helms_order(settings: tuple[Setting, ...]) -> list[Setting]:
    """Helm applies them kind by kind, whatever their order on the command line."""
    return sorted(settings, key=lambda setting: list(FLAGS).index(setting.kind))


def assign(container: Any, address: Address, value: Any) -> Any:
    """Returns a copy of `container` with `value` at `address`."""
    if not address:
        return value
    step, rest = address[0], address[1:]
    if isinstance(step, str):
        mapping = container if isinstance(container, dict) else {}
        return {**mapping, step: assign(mapping.get(step), rest, value)}
    items = list(container) if isinstance(container, list) else []
    items += [None] * (step + 1 - len(items))
    items[step] = assign(items[step], rest, value)
    return items


def key_of(address: Address) -> str:
    """Returns the address as an option spells it."""
    steps = (f"[{step}]" if isinstance(step, int) else "." + re.sub(r"([\\.,=\[])", r"\\\1", step) for step in address)
    return "".join(steps).removeprefix(".")


def escaped(value: str) -> str:
    return re.sub(r"([\\,}])", r"\\\1", value)


def _conflict(values: Any, address: Address) -> Address:
    """Returns where the address takes a value for a map or a list that it is not. Helm refuses that."""
    for depth, step in enumerate(address):
        if isinstance(step, int) and isinstance(values, list):
            values = values[step] if step < len(values) else None
        elif isinstance(step, str) and isinstance(values, dict):
            values = values.get(step)
        elif values is None or (isinstance(step, str) and isinstance(address[depth - 1], int)):
            return ()  # Helm does replace an item of a list by a map
        else:
            return address[:depth]
    return ()


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.DOTALL)
