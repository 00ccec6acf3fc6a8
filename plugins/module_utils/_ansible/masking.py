"""Prepares a result for the user: it masks known secrets, and escapes what could steer a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .._base.text import printable, with_texts
from .._model.urls import is_url
from .._secrets.secrets import Secrets

# A word in an encrypted file may also be the name of a release, a chart or an object.
_NAMES = ("name", "namespace", "kind", "chart", "chart_version", "app_version", "appversion", "umbrella", "version")
# Playbooks depend on these, which hold no value either.
_NOT_VALUES = (
    *_NAMES,
    *("status", "action", "health", "state", "revision", "updated", "blocked_by", "kept_crds", "digests"),
    *("override_files", "path", "checksum", "digest", "target"),
)
_USERS_OWN = ("values", "final_values", "value")  # below these, a key such as "name" is the user's
_PRINTED = ("msg", "stderr", "diff", "summary")  # Ansible or our action writes these to a terminal as they are


def shown(result: dict[str, Any], texts: Iterable[str], names: Iterable[str] = ()) -> dict[str, Any]:
    """A secret that is a part of one of the `names`, or of a name in the result, stays."""
    if texts := set(texts):
        result = _masked(result, Secrets(texts, names=[*names, *names_in(result)]))
    return {key: with_texts(value, printable) if key in _PRINTED else value for key, value in result.items()}


def names_in(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            if key in _NAMES and isinstance(item, str):
                yield item
            elif key not in _USERS_OWN:
                yield from names_in(item)
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from names_in(item)


def _masked(value: Any, secrets: Secrets) -> Any:
    if isinstance(value, Mapping):
        return {key: _masked_field(key, item, secrets) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_masked(item, secrets) for item in value]
    return secrets.mask_text(value) if isinstance(value, str) else value


def _masked_field(key: str, value: Any, secrets: Secrets) -> Any:
    if key in _USERS_OWN:
        return with_texts(value, secrets.mask_text)
    if key == "override_files":  # a server may take its token in the URL's path
        return [secrets.mask_text(each) if is_url(each) else each for each in value]
    return value if key in _NOT_VALUES else _masked(value, secrets)
