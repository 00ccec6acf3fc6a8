"""Prepares a result for the user: it masks known secrets, and names real paths in place of staged ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._model.secrecy import Redactor

# A word in an encrypted file may also be a release's name or state, on which playbooks depend.
_NOT_VALUES = ("name", "namespace", "status", "action", "override_files", "kind", "digests", "health")


def shown(result: dict[str, Any], secrets: Iterable[str], stage: str | None = None) -> dict[str, Any]:
    if stage:
        result = _rewrite(result, lambda text: text.replace(str(stage), ""), ())
    redactor = Redactor(secrets)
    if not redactor.secrets:
        return result
    return dict(_rewrite(result, redactor.scrub, _NOT_VALUES))


def _rewrite(value: Any, change: Callable[[str], str], spared: tuple[str, ...]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {key: item if key in spared else _rewrite(item, change, spared) for key, item in value.items()}
    return [_rewrite(item, change, spared) for item in value] if isinstance(value, (list, tuple)) else value
