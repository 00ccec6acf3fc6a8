"""Reads a Kubernetes quantity, such as the size of a volume."""

from __future__ import annotations

import re
from decimal import Decimal

_QUANTITY = re.compile(r"(\+?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?)([KMGTPE]i|[mkMGTPE]|)")
_UNITS = {
    "": Decimal(1),
    "m": Decimal("0.001"),
    **{unit: Decimal(1000**power) for power, unit in enumerate("kMGTPE", 1)},
    **{f"{unit}i": Decimal(1024**power) for power, unit in enumerate("KMGTPE", 1)},
}


def quantity(value: object) -> Decimal | None:
    """Returns None for what is negative or no quantity."""
    found = _QUANTITY.fullmatch(str(value).strip())
    return Decimal(found[1]) * _UNITS[found[2]] if found else None
