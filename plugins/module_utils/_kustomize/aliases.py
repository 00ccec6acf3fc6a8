"""Gives kustomize a plain word in place of each value, and of each key that is no plain word.

kustomize retypes some scalars, follows names from one object to another, and acts on annotations of its own. It can do
none of that to an alias. Equal values share an alias, so lists still merge by their keys. And no secret reaches its
files or its errors.
"""

from __future__ import annotations

import json
import re
from typing import Any

from .._base.yaml.scalars import resolve
from .._secrets.secrecy import MASK

_ALIAS = re.compile(r"chartlayers-(key|value)-\d+")
_FIELD = re.compile(r"[A-Za-z][A-Za-z0-9]*")  # kustomize must see these, to find a list in its schema
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")


class Aliases:
    def __init__(self) -> None:
        self._aliases: dict[tuple[str, str], str] = {}
        self._meanings: dict[str, Any] = {}

    def key(self, key: str, in_pointer: bool = False) -> str:
        """In a JSON pointer, a number or a hyphen may be a place in a list."""
        is_field = _FIELD.fullmatch(key) and resolve(key) == key and key != "protocol"  # see `field`
        if is_field or (in_pointer and (key == "-" or _INDEX.fullmatch(key))):
            return key
        return self._alias("key", key)

    def scalar(self, value: Any) -> str:
        return self._alias("value", value)

    def field(self, parent: dict[str, Any], key: str) -> str:
        """kustomize skips a port if only one side spells out TCP. So the alias of its number holds the protocol."""
        if key in ("port", "containerPort"):
            return self._alias("value", parent[key], str(parent.get("protocol") or "TCP"))
        return self.scalar(parent[key])

    def tree(self, value: Any) -> Any:
        """Returns the value as JSON 6902 operations get it."""
        if isinstance(value, dict):
            return {self.key(key, in_pointer=True): self.tree(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.tree(item) for item in value]
        return self.scalar(value)

    def pointer(self, pointer: str) -> str:
        steps = (each.replace("~1", "/").replace("~0", "~") for each in pointer.split("/")[1:])
        return "".join(f"/{self.key(each, in_pointer=True)}" for each in steps)

    def meaning(self, value: Any) -> Any:
        """Returns the key, the scalar or the tree that `value` stands for."""
        if isinstance(value, dict):
            return {self.meaning(key): self.meaning(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.meaning(item) for item in value]
        return self._meanings.get(value, value)

    def readable(self, message: str) -> str:
        """Returns a message of kustomize with the real keys, and with no value."""

        def shown(found: re.Match[str]) -> str:
            key = self._meanings.get(found[0]) if found[1] == "key" else None
            return MASK if key is None else str(key).replace("~", "~0").replace("/", "~1")

        return _ALIAS.sub(shown, message)

    def _alias(self, role: str, value: Any, variant: str = "") -> str:
        alias = self._aliases.setdefault(
            (role, json.dumps([value, variant])), f"chartlayers-{role}-{len(self._aliases)}"
        )
        self._meanings[alias] = value
        return alias
