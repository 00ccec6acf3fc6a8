"""Says which of an image's platforms serve a kind of node."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

_DEFAULT_VARIANTS = {"amd64": "v1", "arm64": "v8", "arm": "v7"}


def platform_of(parts: dict[str, Any]) -> str:
    return "/".join(str(parts[part]) for part in ("os", "architecture", "variant") if parts.get(part))


def best_fits(platforms: Collection[str], wanted: str) -> set[str]:
    """Without a variant, any will do. A node of a named variant takes the highest that is not above its own."""
    family = {each for each in platforms if each.split("/")[:2] == wanted.split("/")[:2]}
    if wanted.count("/") == 1:
        return family
    best = max((_level(each) for each in family if _level(each) <= _level(wanted)), default=None)
    return {each for each in family if _level(each) == best}


def _level(platform: str) -> list[int]:
    _, architecture, *variant = platform.split("/")
    return [int(each) for each in re.findall(r"\d+", "".join(variant) or _DEFAULT_VARIANTS.get(architecture, ""))]
