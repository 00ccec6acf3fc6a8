"""Keeps the login or token of a values file's URL out of results and facts, which AWX and fact caches record.

The lists hold a placeholder instead. The URL waits beside the journal, which goes when the playbook ends,
until an action hands it to a module that downloads it.
"""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..module_utils._ansible.controller import NOTES
from ..module_utils._model.urls import PLACEHOLDER, is_url, shown_url
from ..module_utils._secrets.secrets import Secrets
from ._journal import private_file, write_private

_LISTS = ("override_files", "values_files", "umbrella_files")
_ID = re.compile(rf"{re.escape(PLACEHOLDER)}.*#([0-9a-f]{{32}})")


def with_placeholders(entries: Sequence[Any], secrets: Callable[[], Iterable[str]]) -> list[Any]:
    """`entries` are those of a list of files. A URL is private if it has a login, a query or one of the `secrets`."""
    known = Secrets(secrets() if any(map(_url_of, entries)) else ())
    return [_placeholder(url, known) if (url := _url_of(each)) else each for each in entries]


def with_private_urls(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return a module's options with the URL for each placeholder, also in a stack's entries."""
    restored = dict(options)
    for name, value in options.items():
        if name in _LISTS and isinstance(value, list):
            restored[name] = list(map(_restored, value))
        elif name == "releases" and isinstance(value, list):
            restored[name] = [with_private_urls(each) if isinstance(each, Mapping) else each for each in value]
        elif name in ("defaults", NOTES) and isinstance(value, Mapping):
            restored[name] = with_private_urls(value)
    return restored


def _url_of(entry: Any) -> str | None:
    path = entry.get("path") if isinstance(entry, Mapping) else entry
    return path if isinstance(path, str) and is_url(path) else None


def _placeholder(url: str, secrets: Secrets) -> str:
    public = secrets.mask_text(shown_url(url))
    if public == url or url.startswith(PLACEHOLDER):
        return url
    name = uuid.uuid4().hex
    write_private(private_file(name), url)
    return f"{PLACEHOLDER}{public}#{name}"


def _restored(entry: Any) -> Any:
    """A placeholder from another run stays, and the module says what to do."""
    found = _ID.fullmatch(entry) if isinstance(entry, str) else None
    return private_file(found[1]).read_text("utf-8") if found and private_file(found[1]).is_file() else entry
