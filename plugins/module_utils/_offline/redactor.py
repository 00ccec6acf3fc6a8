"""Replaces what is secret or random in an object, so that the object stays valid and is the same on every run.

An object's twin is what it renders as with stand-ins for the secrets, at another time and with other random values.
Whatever the two disagree on is replaced.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Container
from typing import Any

from .._model.manifest import Object, is_crd
from .._secrets.masked_pair import is_digest
from .._secrets.secrecy import SHORTEST, holds_secret, inline_secrets, is_long_number
from .._secrets.secrets import Secrets
from .._secrets.stand_ins import counterparts
from .._secrets.stored import NO_WORD
from .chance import LATER

REDACTED = "redacted"  # unlike a row of stars, this word is a valid name, a valid label and valid base64
NUMBER = 1  # it is valid as a port and as a count
WORD = re.compile(r"[^\W_]+")
_PIECE = re.compile(r"[^\s:=@/_.-]+[\s:=@/_.-]?|[\s:=@/_.-]")
_PEM = re.compile(r"-----BEGIN [A-Z0-9 ]+-----.*?-----END [A-Z0-9 ]+-----", re.DOTALL)
_BASE64 = re.compile(r"[A-Za-z0-9+/]{16,}={0,2}")
_LOGINS = {".dockerconfigjson": '{"auths":{}}', ".dockercfg": "{}"}  # the server parses these
_WITH_OWN_KEYS = ("data", "stringData", "binaryData", "labels", "annotations")
_TYPE = (("apiVersion",), ("kind",))


class Redactor:
    def __init__(self, traced: Secrets, untraced: Secrets, given: str, public: Callable[[], Container[str]]) -> None:
        """A twin shows where the `traced` secrets went. The `untraced` ones are searched for everywhere.

        `given` is the text of the user's values. `public` returns the words that may show where there is no twin.
        """
        self._traced, self._untraced, self._given = traced, untraced, given
        self._public = public

    def shown(self, item: Object, twin: Object | None) -> Object:
        if item.get("kind") != "Secret":
            return dict(self._value(item, twin, (), not is_crd(item)))
        sections = {name: item[name] for name in ("data", "stringData") if item.get(name)}
        shown = self._value({**item, **dict.fromkeys(sections)}, twin, (), True)
        for name, entries in sections.items():
            keys = self._keys(entries, (twin or {}).get(name) or (twin or {}).get("data"), True)
            shown[name] = {keys[key]: _secret_entry(key, value, name == "data") for key, value in entries.items()}
        return dict(shown)

    def _value(self, value: Any, twin: Any, path: tuple[str, ...], by_key: bool) -> Any:
        """With `by_key`, a key such as "password" says that it holds one. In a CRD it only names a field."""
        if isinstance(value, dict):
            return self._map(value, twin if isinstance(twin, dict) else {}, path, by_key)
        if isinstance(value, list):
            return [self._value(*pair, (*path, ""), by_key) for pair in zip(value, _entries_like(value, twin))]
        if value is None or isinstance(value, bool) or path in _TYPE:
            return value
        if isinstance(value, str):
            return self._text(value, twin if isinstance(twin, str) else None, by_key)
        is_public = str(value) in self._public() if twin is None else value == twin
        is_known = is_long_number(value) and str(value) in self._untraced.texts
        return value if is_public and not is_known else NUMBER

    def _map(self, value: Object, twin: Object, path: tuple[str, ...], by_key: bool) -> Object:
        keys, shown = self._keys(value, twin, bool(path) and path[-1] in _WITH_OWN_KEYS), {}
        for key, item in value.items():
            if by_key and isinstance(item, str) and self._is_secret_by_key(value, key):
                shown[keys[key]] = REDACTED
            else:
                shown[keys[key]] = self._value(item, twin.get(key), (*path, key), by_key)
        return shown

    def _keys(self, value: Object, twin: Any, are_users: bool) -> dict[str, str]:
        """Returns what each key is shown as. Other keys than the user's are the names of Kubernetes' fields."""
        shown: dict[str, str] = {}
        for key in value:
            name = key if isinstance(twin, dict) and key in twin else self._only_public(key)
            if are_users or any(len(each) >= NO_WORD for each in self._untraced.found_in(name)):
                name = self._untraced.replaced(name, REDACTED)
            shown[key] = f"{name}-{len(shown)}" if name != key and name in (*value, *shown.values()) else name
        return shown

    def _is_secret_by_key(self, parent: Object, key: str) -> bool:
        if is_digest(key, parent[key]):
            return True
        return len(parent[key]) >= SHORTEST and holds_secret(parent, key) and self._is_given(parent[key])

    def _is_given(self, text: str) -> bool:
        """What the chart itself says is no secret, and nor is a switch or the name of a variable."""
        if text.lower() in ("true", "false") or text.startswith("$"):
            return False
        return text in self._given or self._only_public(text) != text  # the chart may have encoded a given value

    def _text(self, text: str, twin: str | None, by_key: bool) -> str:
        if twin is None:
            shown = self._only_public(_PEM.sub(REDACTED, self._traced.replaced(text, REDACTED)))
        elif text == twin.replace(LATER, "now"):  # a text that no `tpl` renders has kept our edit
            shown = text
        else:
            shown = _without_differences(*(self._traced.replaced(each, REDACTED) for each in (text, twin)))
        shown = REDACTED if shown.strip() in self._untraced.texts else self._untraced.replaced(shown, REDACTED)
        if by_key and (":" in shown or "=" in shown):
            for secret in inline_secrets(shown):
                if len(secret) >= SHORTEST and self._is_given(secret):
                    shown = shown.replace(secret, REDACTED)
        return REDACTED if shown != text and _BASE64.fullmatch(text) else shown

    def _only_public(self, text: str) -> str:
        return WORD.sub(lambda word: word[0] if word[0] in self._public() else REDACTED, text)


def _secret_entry(key: str, value: Any, is_encoded: bool) -> Any:
    if value is None or value == "":
        return value
    text = _LOGINS.get(key, REDACTED)
    return base64.b64encode(text.encode()).decode() if is_encoded else text


def _entries_like(items: list[Any], twin: Any) -> list[Any]:
    """An entry whose name is random or secret is known only by its place."""
    found = counterparts(items, twin)
    if isinstance(twin, list) and len(twin) == len(items):
        return [twin[index] if each is None else each for index, each in enumerate(found)]
    return found


def _without_differences(text: str, twin: str) -> str:
    """Each line is replaced from its first difference on. Neither the length nor the form of what differs shows."""
    text, twin = _without_own_certificates(text, twin), _without_own_certificates(twin, text)
    lines, others = text.split("\n"), twin.split("\n")
    common, shown = set(others), list[str]()
    for index, line in enumerate(lines):
        if line in common:
            shown.append(line)
            continue
        start = line[: len(line) - len(line.lstrip())]
        if len(lines) == len(others):
            start = _common_start(line, others[index])
        if start.strip() or shown[-1:] != [start + REDACTED]:
            shown.append(start + REDACTED)
    return "\n".join(shown)


def _without_own_certificates(text: str, other: str) -> str:
    """Two certificates or keys share some lines by chance, and may differ in their number of lines."""
    return _PEM.sub(lambda block: block[0] if block[0] in other else REDACTED, text)


def _common_start(line: str, other: str) -> str:
    start = ""
    for own, theirs in zip(_PIECE.findall(line), _PIECE.findall(other)):
        if own != theirs:
            break
        start += own
    return start
