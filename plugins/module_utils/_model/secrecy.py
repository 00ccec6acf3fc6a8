"""Decides which values look secret, and keeps them out of what users and logs see."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

MASK = "********"
_SHORTEST = 4  # masking less would garble a message and hide nothing
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_SECRET_WORD = re.compile(
    r"passw|passphrase|secret|token|credential|apikey|privatekey|accesskey"
    r"|(^|[^a-z])(pass|pwd|pw|creds|salt|cookie|dsn|dockerconfigjson|authorization)($|[^a-z])"
    r"|(?<!by)pass$|[a-z0-9].?keys?$|(^|[^a-z])auth$"
)
# These name a secret or configure its use; they do not hold it.
_REFERENCE = re.compile(
    r"(secret|token|password|credential)s?[^a-z]?(name|ref|key[^a-z]ref|file|path)$|pull[^a-z]?secrets?$"
    r"|existing[^a-z]?secret|topology[^a-z]key$"
)
_URL_PASSWORD = re.compile(r"(://[^/\s:@]*:)[^/\s@]+(?=@)")
# With no space or quote beside it, a colon is more often that of an image such as external-secrets:v1.
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]{1,80})(["']?[ \t]*=[ \t]*|["']?:[ \t]+|["']:)("[^"\n]+"|'[^'\n]+'|[^\s,;&|>{\[]+)"""
)
_PRIVATE_KEY = "PRIVATE KEY-----"
# Beside one of these, "key" selects something: a taint, a label, an entry of a Secret.
_SELECTING = ("operator", "effect", "name", "path", "value", "values")


@lru_cache(maxsize=4096)
def looks_secret(key: str) -> bool:
    words = _WORD_START.sub("_", key).lower()
    return bool(_SECRET_WORD.search(words)) and not _REFERENCE.search(words)


def holds_secret(parent: Mapping[str, Any], key: str, within_secret: bool = False) -> bool:
    """Judge by the key's name, or by the name of an environment variable: {name: DB_PASSWORD, value: ...}."""
    if within_secret and key not in ("name", "type"):  # under a map named "secrets", these describe the secret
        return True
    if key == "auth" and isinstance(parent.get(key), Mapping):  # a section of settings, of which only some are secret
        return False
    if key == "key":
        return not any(other in parent for other in _SELECTING)
    return looks_secret(key) or (key == "value" and looks_secret(str(parent.get("name"))))


def secrets_in(value: Any, secret: bool = False) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from secrets_in(item, holds_secret(value, key, secret))
    elif isinstance(value, list):
        for item in value:
            yield from secrets_in(item, secret)
    elif _is_secret(value, secret):
        yield str(value)


def masked(value: Any, secret: bool = False) -> Any:
    """Return a copy that is safe to show. `secret` says that the value's own key holds a secret."""
    if isinstance(value, dict):
        return {key: masked(item, holds_secret(value, key, secret)) for key, item in value.items()}
    if isinstance(value, list):
        return [masked(item, secret) for item in value]
    if _is_secret(value, secret):
        return MASK
    return mask_inline(value) if isinstance(value, str) and (":" in value or "=" in value) else value


def _is_secret(scalar: Any, by_key: bool) -> bool:
    if scalar is None or scalar == "" or isinstance(scalar, bool):
        return False
    return by_key or (isinstance(scalar, str) and _PRIVATE_KEY in scalar)


def mask_inline(text: str) -> str:
    """Mask passwords inside a text, such as a URL or a configuration file in a ConfigMap."""

    def assignment(found: re.Match[str]) -> str:
        return f"{found[1]}{found[2]}{MASK}" if looks_secret(found[1]) else found[0]

    return _ASSIGNMENT.sub(assignment, _URL_PASSWORD.sub(rf"\1{MASK}", text))


class Redactor:
    """A redactor removes known secrets from text, also where Helm or a template quoted or encoded them."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self.secrets = frozenset(secret for secret in secrets if len(secret) >= _SHORTEST)
        spellings = {
            spelling
            for secret in self.secrets
            for spelling in (
                secret,
                json.dumps(secret, ensure_ascii=False)[1:-1],
                base64.b64encode(secret.encode(errors="replace")).decode(),
                *(line.strip() for line in secret.splitlines() if len(line.strip()) >= 4 * _SHORTEST),
            )
        }
        self._spellings = sorted(spellings, key=len, reverse=True)

    def finds(self, text: str) -> bool:
        return any(spelling in text for spelling in self._spellings)

    def scrub(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, MASK)
        return _URL_PASSWORD.sub(rf"\1{MASK}", text)
