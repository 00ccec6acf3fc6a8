"""Decides which values look secret, and keeps them out of what users and logs see."""

from __future__ import annotations

import base64
import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import quote, quote_plus

from .._base.search import Search
from .._model.merge import KeyPath, matches_key, scalars

MASK = "********"
_SHORTEST = 4  # masking less would garble a message and hide nothing
_SHORTEST_INSIDE = 6  # the base64 of less would turn up in any certificate by chance
_GO_JSON = str.maketrans({letter: f"\\u{ord(letter):04x}" for letter in "&<>"})
_GO_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "'": "&#39;", '"': "&#34;"})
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


def is_long_number(value: Any) -> bool:
    """A shorter one counts as no secret, since a 1 or an 80 in a vault would match every other."""
    return not isinstance(value, bool) and len(str(value)) >= _SHORTEST


def holds_secret(parent: Mapping[str, Any], key: str, within_secret: bool = False) -> bool:
    """Judge by the key's name, or by the name of an environment variable: {name: DB_PASSWORD, value: ...}."""
    if within_secret and key not in ("name", "secretName", "type"):  # under a map "secrets", these describe the secret
        return True
    if key == "auth" and isinstance(parent.get(key), Mapping):  # a section of settings, of which only some are secret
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
    elif _is_secret(value, secret):
        yield path, value


def secrets_in(value: Any, secret: bool = False) -> Iterator[str]:
    return (str(leaf) for _, leaf in secret_leaves(value, secret))


def secret_data(objects: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Yield what the Secrets among these objects hold, as a pod reads it."""
    for item in (each for each in objects if each.get("kind") == "Secret"):
        yield from secrets_in(item.get("stringData"), secret=True)
        for encoded in secrets_in(item.get("data"), secret=True):
            with suppress(ValueError):  # the server refuses such a Secret
                yield base64.b64decode(encoded).decode(errors="replace").strip()


def declared_leaves(value: Any, keys: Collection[str], texts: Collection[str]) -> dict[KeyPath, Any]:
    """Return the scalars that lie under one of the dotted `keys`, or that are or contain one of `texts`."""
    texts = frozenset(texts)
    redactor = _redactor_of(texts)
    return {
        path: leaf
        for path, leaf in (scalars(value) if keys or texts else ())
        if _is_secret(leaf, True)
        and (str(leaf).strip() in texts or redactor.finds(str(leaf)) or matches_key(keys, ".".join(path)))
    }


@lru_cache(maxsize=4)
def _redactor_of(texts: frozenset[str]) -> Redactor:
    """Each release of a stack, and each value that is explained, is searched for the same texts."""
    return Redactor(texts)


def wholly_masked(value: Any) -> Any:
    """Return a copy in which no text or number shows, whatever its key."""
    if isinstance(value, dict):
        return {key: wholly_masked(item) for key, item in value.items()}
    return list(map(wholly_masked, value)) if isinstance(value, list) else masked(value, secret=True)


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


class Redactor:
    """A redactor removes known secrets from text, also where Helm or a template quoted or encoded them."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self.secrets = frozenset(secret for secret in secrets if len(secret) >= _SHORTEST)

    @cached_property
    def _spelt(self) -> dict[str, set[str]]:
        """The secrets that each spelling stands for."""
        spelt: dict[str, set[str]] = {}
        for secret in self.secrets:
            for spelling in _spellings(secret):
                spelt.setdefault(spelling, set()).add(secret)
        return spelt

    @cached_property
    def _search(self) -> Search:
        return Search(self._spelt)

    def finds(self, text: str) -> bool:
        return any(self._search.matches(text))

    def found_in(self, text: str) -> set[str]:
        return {secret for spelling in self._search.found_in(text) for secret in self._spelt[spelling]}

    def scrub(self, text: str, keep_lines: bool = False) -> str:
        """Secrets that overlap get one mask, so that no part of either is left."""
        spans: list[list[int]] = []
        for start, spelling in self._search.matches(text):
            if spans and start < spans[-1][1]:
                spans[-1][1] = max(spans[-1][1], start + len(spelling))
            else:
                spans.append([start, start + len(spelling)])
        parts, done = [], 0
        for start, end in spans:
            line_breaks = text.count("\n", start, end) if keep_lines else 0
            parts += [text[done:start], MASK, f"\n{MASK}" * line_breaks]
            done = end
        return _URL_PASSWORD.sub(rf"\1{MASK}", "".join([*parts, text[done:]]))


def _spellings(secret: str) -> Iterator[str]:
    data = secret.encode(errors="replace")
    for text in (secret, secret.replace("'", "''"), _quoted(secret), _quoted(secret).translate(_GO_JSON)):
        yield from (text, _quoted(text), _quoted(text).translate(_GO_JSON))
    yield from (json.dumps(secret)[1:-1], quote_plus(data, safe=""), quote(data, safe=""), secret.translate(_GO_HTML))
    yield from (line.strip() for line in secret.splitlines() if len(line.strip()) >= 4 * _SHORTEST)
    yield from (base64.b64encode(data).decode(), hashlib.sha256(data).hexdigest())
    yield from (secret.upper(), secret.lower()) if len(data) >= _SHORTEST_INSIDE else ()
    for shift in range(3) if len(data) >= _SHORTEST_INSIDE else ():
        # Inside a longer text, the letters at both ends also depend on the bytes beside the secret.
        yield base64.b64encode(bytes(shift) + data).decode()[(shift * 4 + 2) // 3 : (shift + len(data)) * 4 // 3]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
