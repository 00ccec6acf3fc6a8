"""Prepares a result for the user: it masks known secrets, and names real paths in place of staged ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._model.secrecy import MASK, Redactor

# A word in an encrypted file may also be a release's name or state, on which playbooks depend.
_NOT_VALUES = ("name", "namespace", "status", "action", "override_files")


def shown(result: dict[str, Any], secrets: Iterable[str], stage: str | None = None) -> dict[str, Any]:
    if stage:
        result = _rewrite(result, lambda text: text.replace(str(stage), ""), ())
    redactor = Redactor(secrets)
    if not redactor.secrets:
        return result
    if isinstance(result.get("diff"), list):
        result = {**result, "diff": [_without_old_secrets(entry, redactor) for entry in result["diff"]]}
    return dict(_rewrite(result, redactor.scrub, _NOT_VALUES))


def _without_old_secrets(diff: Mapping[str, Any], redactor: Redactor) -> Mapping[str, Any]:
    """Mask a replaced secret, which is no longer in the inventory, by its standing where the new one does."""
    if not isinstance(diff.get("before"), str) or not isinstance(diff.get("after"), str):
        return diff
    kept = set(diff["after"].splitlines(keepends=True))
    starts = {masked.partition(MASK)[0].rstrip("\"'") for line in kept if (masked := redactor.scrub(line)) != line}

    def mask(line: str) -> str:
        start = next((start for start in starts if line.startswith(start)), None)
        return line if start is None or line in kept else f"{start}{MASK} (before)\n"

    return {**diff, "before": "".join(map(mask, diff["before"].splitlines(keepends=True)))}


def _rewrite(value: Any, change: Callable[[str], str], spared: tuple[str, ...]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {key: item if key in spared else _rewrite(item, change, spared) for key, item in value.items()}
    return [_rewrite(item, change, spared) for item in value] if isinstance(value, (list, tuple)) else value
