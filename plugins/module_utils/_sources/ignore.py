"""The rules of .helmignore, as Helm applies them. They differ from Git's."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._base.errors import Failure

_ALWAYS = "templates/.?*"
_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_MEMBER = r"(?:\\.|[^\\\]-])"
_RANGE = re.compile(rf"({_MEMBER})(?:-({_MEMBER}))?", re.DOTALL)
_TERM = re.compile(rf"\[(?=(\^?))\1((?:{_MEMBER}(?:-{_MEMBER})?)+)\]|\\.|[^\\\[]", re.DOTALL)


class _Glob:
    """This is a pattern of Go's filepath.Match. Go meets a malformed part only when a name has matched up to it."""

    def __init__(self, pattern: str) -> None:
        chunks, position = [""], 0
        while term := _TERM.match(pattern, position):
            if term[0] == "*":
                chunks.append("")
            else:
                chunks[-1] += _expression(term)
            position = term.end()
        self._chunks = [re.compile(chunk) for chunk in chunks]
        self._is_malformed = position < len(pattern)

    def matches(self, name: str) -> bool | None:
        """Return None where Go reports a malformed pattern."""
        position, last = 0, len(self._chunks) - 1
        for index, chunk in enumerate(self._chunks):
            if index == last and self._is_malformed:
                return None
            # A star stops at a slash, and Go never goes back to an earlier star.
            limit = f"{name}/".index("/", position) if index else position
            match = chunk.fullmatch if index == last else chunk.match
            found = next(filter(None, (match(name, start) for start in range(position, limit + 1))), None)
            if not found:
                return False
            position = found.end()
        return True


def _expression(term: re.Match[str]) -> str:
    if term[2] is None:
        return "[^/]" if term[0] == "?" else re.escape(term[0][-1])
    bounds = ((low[-1], (high or low)[-1]) for low, high in _RANGE.findall(term[2]))
    ranges = "".join(f"{re.escape(low)}-{re.escape(high)}" for low, high in bounds if low <= high)
    if not ranges:
        return r"[\s\S]" if term[1] else "(?!)"
    return f"[{term[1]}{ranges}]"


class _Rule(NamedTuple):
    glob: _Glob
    is_negated: bool
    only_folders: bool
    whole_path: bool

    def ignores(self, path: str, is_folder: bool) -> bool:
        name = path if self.whole_path else path.rpartition("/")[2]
        matches = (is_folder or not self.only_folders) and bool(self.glob.matches(name))
        # A negated rule does not bring files back: it ignores everything that it does not match.
        return matches != self.is_negated


class IgnoreRules:
    def __init__(self, text: str, name: str = ".helmignore") -> None:
        lines = enumerate((line.strip(_SPACE) for line in (*text.split("\n"), _ALWAYS)), 1)
        self._rules = [_parse(line, f"{name}, line {number}") for number, line in lines if line and line[0] != "#"]

    def ignores(self, path: str, is_folder: bool) -> bool:
        return any(rule.ignores(path, is_folder) for rule in self._rules)


def _parse(line: str, place: str) -> _Rule:
    if "**" in line:
        raise Failure(f'{place}: Helm does not support "**". Write one "*" for each folder, or the name alone.')
    if _Glob(line).matches("abc") is None:  # Helm tries each rule on this name
        raise Failure(f'{place}: Helm cannot read the pattern "{line}". Close its [ ], or escape with a backslash.')
    pattern = line.removeprefix("!").removesuffix("/")
    return _Rule(_Glob(pattern.removeprefix("/")), line[0] == "!", line[-1] == "/", "/" in pattern)
