"""Reads the selectors of `only`: names, globs, and key=value for labels."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase


def selects(selector: str, names: Collection[str], labels: Mapping[str, str]) -> bool:
    """All parts of a selector must hold. Commas stand between them, as in helmfile and kubectl."""
    return all(_holds(part.strip(), names, labels) for part in selector.split(","))


def exclusions(selector: str) -> list[str]:
    """Returns, for each part with !=, a selector of what it leaves out."""
    return [part.replace("!=", "=", 1) for part in selector.split(",") if "!=" in part]


def label_text(value: object) -> str:
    """Jinja spells a boolean as True, and YAML as true."""
    return str(value).lower() if str(value) in ("True", "False") else str(value)


def _holds(part: str, names: Collection[str], labels: Mapping[str, str]) -> bool:
    key, equals, value = part.partition("=")
    if not equals:  # a star does not reach across the slash of namespace/name
        return any(fnmatchcase(name, part) for name in names if ("/" in name) == ("/" in part))
    label = labels.get(key.rstrip("!").strip())
    return (label is not None and fnmatchcase(label, label_text(value.removeprefix("=").strip()))) != key.endswith("!")
