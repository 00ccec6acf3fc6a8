"""Says which layer set each option of a release, without showing a secret."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from typing import Any

from ..module_utils._base.text import one_line, table
from ..module_utils._model.origin import Origin
from ..module_utils._model.urls import is_url, shown_url
from ..module_utils._secrets.secrecy import MASK
from ..module_utils._secrets.secrets import Secrets
from ._inventory.configuration import Setting
from ._values_table import Entry

# These hold a login, or may hold a chart's values.
_PRIVATE = ("kubeconfig", "api_key", "repo_password", "secret_values", "extra_args", "require_plan")


def shown_settings(settings: Iterable[Setting], secrets: Secrets) -> list[Entry]:
    """Return entries with `key`, `value`, `variable`, `file`, `line` and `replaces`, fit for a task's result."""

    def claim(option: str, value: Any, origin: Origin) -> Entry:
        return {"value": _shown(option, value, secrets), **origin._asdict()}

    entries = []
    for each in settings:
        option = each.path[0]
        replaces = [claim(option, *lower) for lower in each.replaces]
        entries.append({"key": ".".join(each.path), **claim(option, each.value, each.origin), "replaces": replaces})
    return entries


def options_table(entries: Sequence[Entry]) -> str:
    rows = [_row(each) for each in entries]
    return "".join(f"{one_line(line)}\n" for line in table([("OPTION", "VALUE", "SET BY", "REPLACES"), *rows]))


def set_by(entry: Entry) -> str:
    file = entry["file"].removeprefix(os.getcwd() + os.sep) + (f":{entry['line']}" if entry["line"] else "")
    return f"{entry['variable']} ({file})" if file else str(entry["variable"])


def _row(entry: Entry) -> tuple[str, ...]:
    replaces = (f"{_text(each['value'])} ({each['variable']})" for each in entry["replaces"])
    return entry["key"], _text(entry["value"]), set_by(entry), ", ".join(replaces)


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _shown(option: str, value: Any, secrets: Secrets) -> Any:
    """A map in a list, such as a patch or a registry's login, may hold anything."""
    if option in _PRIVATE or (isinstance(value, (dict, list)) and value):
        return MASK
    text = str(value)
    if text.strip() in secrets.texts:
        return MASK
    masked = secrets.mask_text(shown_url(text) if is_url(text) else text)
    return value if masked == text else masked
