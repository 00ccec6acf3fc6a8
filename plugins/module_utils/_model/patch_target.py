"""Selects objects as the target of a kustomize patch does. kustomize itself never says what a target matched."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .._base.errors import Failure
from .manifest import Object, dig, group_of, name_of

PATTERNS = ("group", "version", "kind", "name", "namespace")
SELECTORS = {"labelSelector": "labels", "annotationSelector": "annotations"}

_KEY, _VALUE = r"[A-Za-z0-9][\w./-]*", r"[\w./:-]*"
_REQUIREMENT = re.compile(
    rf"\s*(?:!\s*(?P<absent>{_KEY})|(?P<key>{_KEY})"
    rf"(?:\s*(?P<sign>==|=|!=)\s*(?P<value>{_VALUE})|\s+(?P<word>in|notin)\s*\((?P<values>[\w./:, -]+)\))?)\s*",
    re.ASCII,
)


class _Requirement(NamedTuple):
    section: str  # labels or annotations
    key: str
    values: frozenset[str] | None  # None if any value will do
    negated: bool

    def holds(self, item: Object) -> bool:
        value = dig(item, "metadata", self.section, self.key)
        found = value is not None and (self.values is None or str(value) in self.values)
        return found != self.negated


class Target:
    def __init__(self, given: Mapping[str, str]) -> None:
        """The keys of `given` are among PATTERNS and SELECTORS."""
        self.given = dict(given)
        self._patterns = {part: _compiled(part, given[part]) for part in PATTERNS if part in given}
        self._requirements = [each for part in SELECTORS if part in given for each in _requirements(part, given[part])]

    def __str__(self) -> str:
        return ", ".join(f"{part}: {text}" for part, text in self.given.items()) or "every object"

    def selects(self, item: Object, namespace: str) -> bool:
        """An object that names no namespace counts as one of `namespace`, where Helm will put it."""
        parts: dict[str, Any] = {
            "group": group_of(item),
            "version": str(item.get("apiVersion")).rpartition("/")[2],
            "kind": item.get("kind"),
            "name": name_of(item) or dig(item, "metadata", "generateName"),
            "namespace": dig(item, "metadata", "namespace") or namespace,
        }
        named = all(pattern.fullmatch(str(parts[part])) for part, pattern in self._patterns.items())
        return named and all(each.holds(item) for each in self._requirements)


def _compiled(part: str, text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise Failure(
            f'target.{part} "{text}" is no regular expression: {error.msg}. Write a name, or a pattern such as web-.*'
        ) from None


def _requirements(part: str, selector: str) -> Iterator[_Requirement]:
    for text in re.split(r",(?![^()]*\))", selector):
        found = _REQUIREMENT.fullmatch(text)
        if not found:
            raise Failure(f'target.{part} "{selector}" is no selector. Write it like "tier=front,env in (a,b)".')
        listed = found["values"] or found["value"]
        values = None if listed is None else frozenset(each.strip() for each in listed.split(","))
        negated = bool(found["absent"]) or found["sign"] == "!=" or found["word"] == "notin"
        yield _Requirement(SELECTORS[part], found["absent"] or found["key"], values, negated)
