"""Holds an entry of the option `patches`, read and checked."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .merge import digest
from .patch_target import Target

DIRECTIVE = "$patch"  # in a strategic merge, it says that a map or a list is deleted or replaced


@dataclass(frozen=True, eq=False)
class Patch:
    label: str  # its place in the option, and in the inventory if that is known
    target: Target
    body: dict[str, Any] | list[dict[str, Any]] = field(repr=False)  # a strategic merge, or JSON 6902 operations
    optional: bool = False  # it may match nothing
    shared: bool = False  # it is among a stack's defaults, so a match in any release will do
    secrets: frozenset[str] = field(default=frozenset(), repr=False)  # what parsing made of a secret in its text

    @cached_property
    def digest(self) -> str:
        return digest([self.target.given, self.body])
