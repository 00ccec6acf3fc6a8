"""Helm's --set family. Helm applies them itself; we follow along to know the merged values."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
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
_STEP = re.compile(r"\[(\d{1,9})\]|((?:\\.|[^\\.\[])+)", re.DOTALL)
_VALUE = re.compile(r"\{((?:\\.|[^\\}])*)\},?|((?:\\.|[^\\,])*)\\?,?", re.DOTALL)
_ITEM = re.compile(r"(?:^|,)((?:\\.|[^\\,])*)", re.DOTALL)
_INTEGER = re.compile(r"0|[-+][0-9]{1,19}|[1-9][0-9]{0,18}")


class Int64(int):
    """This is a number from --set. A template prints it as 10000000, and the same number from a file as 1e+07."""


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
            steps = _STEP.findall(key[1].replace("\\", "\\\\") if literal else key[1])
            address = tuple(int(index) if index else _unescape(name) for index, name in steps)
            too_far = any(isinstance(step, int) and step > _MAX_INDEX for step in address)
            if too_far or not address or isinstance(address[0], int) or len(address) > _MAX_NESTING:
                raise self.refusal("has a key that Helm does not accept. Pass it as values instead")
            value, position = self._value(key.end())
            yield address, value

    def with_paths(self, moved: Callable[[str], str]) -> str:
        """Returns the option's argument, with the path of each file replaced by what `moved` gives for it."""

        def path(spelling: str) -> str:
            return re.sub(r"([\\,}])", r"\\\1", moved(_unescape(spelling)))

        parts, position = [], 0
        while self.kind == "file" and (key := _KEY.match(self.text, position)):
            value = self._value_at(key.end())
            paths = path(value[2]) if value[1] is None else "{%s}" % ",".join(map(path, _ITEM.findall(value[1])))  # noqa: UP031
            parts.append(key[0] + paths)
            position = value.end()
        return ",".join(parts) or self.text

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
            return self.files[text].decode(errors="replace")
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


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.DOTALL)
