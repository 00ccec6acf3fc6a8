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


def _translated(pattern: str) -> tuple[str, str | None]:
    """Return a pattern of Go's filepath.Match as two expressions: for the part before its last star, and for the rest.

    The second is None if the pattern is malformed. Go meets that only when a name has matched the first.
    """
    chunks, position = [""], 0
    while term := _TERM.match(pattern, position):
        if term[0] == "*":
            chunks.append("[^/]*?")
        else:
            chunks[-1] += _expression(term)
        position = term.end()
    # Go never goes back to an earlier star, and nor does a search go back into a lookahead.
    start = "".join(f"(?=(?P<c{index}>{chunk}))(?P=c{index})" for index, chunk in enumerate(chunks[:-1]))
    return start, chunks[-1] if position == len(pattern) else None


def _expression(term: re.Match[str]) -> str:
    if term[2] is None:
        return "[^/]" if term[0] == "?" else re.escape(term[0][-1])
    bounds = ((low[-1], (high or low)[-1]) for low, high in _RANGE.findall(term[2]))
    ranges = "".join(f"{re.escape(low)}-{re.escape(high)}" for low, high in bounds if low <= high)
    if not ranges:
        return r"[\s\S]" if term[1] else "(?!)"
    return f"[{term[1]}{ranges}]"


class _Rule(NamedTuple):
    glob: re.Pattern[str]
    is_negated: bool
    only_folders: bool
    whole_path: bool

    def ignores(self, path: str, is_folder: bool) -> bool:
        name = path if self.whole_path else path.rpartition("/")[2]
        matches = (is_folder or not self.only_folders) and bool(self.glob.fullmatch(name))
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
    start, rest = _translated(line)
    if rest is None and re.match(start, "abc"):  # Helm tries each rule on this name
        raise Failure(f'{place}: Helm cannot read the pattern "{line}". Close its [ ], or escape with a backslash.')
    pattern = line.removeprefix("!").removesuffix("/")
    start, rest = _translated(pattern.removeprefix("/"))
    return _Rule(re.compile("(?!)" if rest is None else start + rest), line[0] == "!", line[-1] == "/", "/" in pattern)
