"""The rules of .helmignore, as Helm applies them. They differ from Git's."""

from __future__ import annotations

from fnmatch import fnmatchcase

_ALWAYS = "templates/.?*"


class IgnoreRules:
    def __init__(self, text: str) -> None:
        lines = (line.strip() for line in (*text.splitlines(), _ALWAYS))
        self._rules = [line for line in lines if line and not line.startswith("#")]

    def ignores(self, path: str, is_folder: bool) -> bool:
        parts = path.split("/")
        # A negated rule does not bring files back: it ignores everything that it does not match.
        return any(_matches(rule.removeprefix("!"), parts, is_folder) != rule.startswith("!") for rule in self._rules)


def _matches(rule: str, parts: list[str], is_folder: bool) -> bool:
    if rule.endswith("/") and not is_folder:
        return False
    rule = rule.removesuffix("/").replace("[^", "[!")
    if "/" not in rule:
        return fnmatchcase(parts[-1], rule)
    patterns = rule.removeprefix("/").split("/")
    return len(patterns) == len(parts) and all(map(fnmatchcase, parts, patterns))
