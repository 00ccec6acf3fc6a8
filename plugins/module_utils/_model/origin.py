"""Says which variable set a key of a generated file, and where the inventory has it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class Origin(NamedTuple):
    variable: str
    file: str  # on the controller; empty if Ansible does not know it
    line: int | None


Origins = Mapping[str, Origin]  # by dotted key, maps included
