"""Prepares a deployment's result for the user: real paths in place of staged ones, and no vault values."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ...module_utils._values.secrecy import MASK, Redactor

# A word in an encrypted file may also be a release's name or state, on which playbooks depend.
_NOT_VALUES = ("name", "namespace", "status", "action", "override_files", "ansible_facts", "__ansible_type")


def censor(action: Any, stage: str | None, secrets: frozenset[str]) -> None:
    """Cleans the answers of the modules that `action` runs, before Ansible reads them and takes out their warnings."""
    parse = action._parse_returned_data

    def clean(line: str) -> str:
        try:
            answer = json.loads(line)
        except ValueError:
            answer = None
        if isinstance(answer, dict):
            return json.dumps(without_secrets(without_stage(answer, stage), secrets))
        return Redactor(secrets).scrub(line)

    def parse_cleaned(output: Mapping[str, Any], *details: Any) -> Any:
        return parse({**output, "stdout": "\n".join(map(clean, output["stdout"].split("\n")))}, *details)

    if stage or secrets:
        action._parse_returned_data = parse_cleaned
    if secrets:  # with -vvv, the SSH connection prints an answer before we see it
        action._connection._play_context.no_log = True


def without_stage(result: Any, stage: str | None) -> Any:
    return _rewrite(result, lambda text: text.replace(stage, ""), ()) if stage else result


def without_secrets(result: dict[str, Any], secrets: Iterable[str]) -> dict[str, Any]:
    """The module masks by the names of keys. Only the controller knows which values came from a vault."""
    redactor = Redactor(secrets)
    if not redactor.secrets:
        return result
    if isinstance(result.get("diff"), list):
        result = {**result, "diff": [_without_old_secrets(entry, redactor) for entry in result["diff"]]}
    return dict(_rewrite(result, redactor.scrub, _NOT_VALUES))


def _without_old_secrets(diff: Mapping[str, Any], redactor: Redactor) -> Mapping[str, Any]:
    """A replaced secret is no longer in the inventory. It is known by standing where the new one does."""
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
        changed = change(value)
        return value if changed == value else changed
    if isinstance(value, Mapping):
        return {key: item if key in spared else _rewrite(item, change, spared) for key, item in value.items()}
    if isinstance(value, list):
        return [_rewrite(item, change, spared) for item in value]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):  # since ansible-core 2.19: warnings and errors
        texts = (field.name for field in dataclasses.fields(value) if field.name in ("event", "msg"))
        return dataclasses.replace(value, **{name: _rewrite(getattr(value, name), change, spared) for name in texts})
    return value
