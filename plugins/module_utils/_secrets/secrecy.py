"""Decides which values look secret, and masks those. `secrets.py` masks the texts that are known to be secret."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from .._model.edit_keys import split_key
from .._model.merge import KeyPath, with_scalars

MASK = "********"
SHORTEST = 4  # masking less would garble a message and hide nothing
_DUMP = re.compile(r'Invalid value: ("(?:\{|map\[)|[\w.*&]*[{\[])')
_DUMP_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[{}\[\]]')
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
URL_PASSWORD = re.compile(r"(://[^/\s:@]*:)[^/\s@]+(?=@)")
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


def is_long_number(value: Any) -> bool:
    """A shorter one counts as no secret, since a 1 or an 80 in a vault would match every other."""
    return not isinstance(value, bool) and len(str(value)) >= SHORTEST


def holds_secret(parent: Mapping[str, Any], key: str, within_secret: bool = False) -> bool:
    """Judge by the key's name, or by the name of an environment variable: {name: DB_PASSWORD, value: ...}."""
    value, key = parent.get(key), split_key(key)[0]
    if within_secret and key not in ("name", "secretName", "type"):  # under a map "secrets", these describe the secret
        return True
    if key == "auth" and isinstance(value, Mapping):  # a section of settings, of which only some are secret
        return False
    if key == "key":
        return not any(other in parent for other in _SELECTING)
    return looks_secret(key) or (key == "value" and looks_secret(str(parent.get("name"))))


def secret_leaves(value: Any, secret: bool = False, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Yield each scalar that looks secret, with its path."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from secret_leaves(item, holds_secret(value, key, secret), (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from secret_leaves(item, secret, (*path, str(index)))
    elif is_secret(value, secret):
        yield path, value


def secrets_in(value: Any, secret: bool = False) -> Iterator[str]:
    return (str(leaf) for _, leaf in secret_leaves(value, secret))


def secret_data(objects: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Yield what the Secrets among these objects hold, both as a pod reads it and as it is encoded."""
    for item in (each for each in objects if each.get("kind") == "Secret"):
        yield from secrets_in(item.get("stringData"), secret=True)
        for encoded in secrets_in(item.get("data"), secret=True):
            yield encoded
            with suppress(ValueError):  # the server refuses such a Secret
                yield base64.b64decode(encoded).decode(errors="replace").strip()


def wholly_masked(value: Any) -> Any:
    """Return a copy in which no text or number shows, whatever its key."""
    return with_scalars(value, lambda _path, scalar: masked(scalar, secret=True))


def masked(value: Any, secret: bool = False) -> Any:
    """Return a copy that is safe to show. `secret` says that the value's own key holds a secret."""
    if isinstance(value, dict):
        return {key: masked(item, holds_secret(value, key, secret)) for key, item in value.items()}
    if isinstance(value, list):
        return [masked(item, secret) for item in value]
    if is_secret(value, secret):
        return MASK
    return mask_inline(value) if isinstance(value, str) and (":" in value or "=" in value) else value


def is_secret(scalar: Any, by_key: bool) -> bool:
    if scalar is None or scalar == "" or isinstance(scalar, bool):
        return False
    return by_key or (isinstance(scalar, str) and _PRIVATE_KEY in scalar)


def mask_inline(text: str) -> str:
    """Mask passwords inside a text, such as a URL or a configuration file in a ConfigMap."""

    def assignment(found: re.Match[str]) -> str:
        return f"{found[1]}{found[2]}{MASK}" if looks_secret(found[1]) else found[0]

    return _ASSIGNMENT.sub(assignment, URL_PASSWORD.sub(rf"\1{MASK}", text))


def inline_secrets(text: str) -> list[str]:
    """Return the passwords that `mask_inline` would mask."""
    in_urls = (found[0].removeprefix(found[1]) for found in URL_PASSWORD.finditer(text))
    return [*in_urls, *(found[3].strip("\"'") for found in _ASSIGNMENT.finditer(text) if looks_secret(found[1]))]


def without_dumps(message: str) -> str:
    """Cut out the objects and patches that the server quotes in a refusal. They hold what no value of ours explains."""
    while found := _DUMP.search(message):
        depth, end = 0, len(message)
        for token in _DUMP_TOKEN.finditer(message, found.start(1)):
            depth += (token[0] in "{[") - (token[0] in "}]")
            if not depth and not message[token.end() : token.end() + 1].strip(":, \n"):  # Go writes []string{"a"}
                end = token.end()
                break
        message = f"{message[: found.start(1) - 2]}{message[end:]}"
    return message
