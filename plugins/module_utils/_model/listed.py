"""Holds an entry of `patches` or `manifests` as the task gave it, with what the controller knows about it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .request import SentFile


@dataclass(frozen=True)
class Listed:
    value: Any = field(repr=False)
    label: str  # its place in the option, and where it was written if that is known
    shared: bool = False  # it is among a stack's defaults
    files: Mapping[str, SentFile] = field(default_factory=dict, repr=False)  # what a path on the controller stands for
    problem: str | None = None  # why the controller could not read those
    literal: str = field(default="", repr=False)  # the parts of a patch's text that no expression or vault has made
