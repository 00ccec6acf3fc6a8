"""Finds and masks the texts that are known to be secret, also where Helm or a template quoted or encoded them."""

from __future__ import annotations

import base64
import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import quote, quote_plus

from .._base.errors import Failure
from .._base.search import Search
from .._base.yaml.reader import walk
from .._model.edit_keys import unsigned
from .._model.merge import KeyPath, matches_key, scalars, with_scalars
from .secrecy import MASK, SHORTEST, URL_PASSWORD, is_secret, masked

_SHORTEST_INSIDE = 6  # the base64 of less would turn up in any certificate by chance
_INDEX = re.compile(r"(?<=[.\[])\d+(?![^.\]])")
_COMMENT = r"""^[ \t]*#.*|(?<!\S)#[^\n"']*$"""  # before a quote, a # may be a part of a string
_COLLECTION = re.compile(r"^[{\[]|:\s")
_GO_JSON = str.maketrans({letter: f"\\u{ord(letter):04x}" for letter in "&<>"})
_GO_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "'": "&#39;", '"': "&#34;"})


class Secrets:
    def __init__(self, texts: Iterable[str] = (), paths: Iterable[KeyPath] = (), names: Iterable[str] = ()) -> None:
        """`paths` are those of secret values. `names` are shown anyway, as those of the release and its objects are.

        A secret often equals a name, such as "postgres". Masking that word in a text would hide which object is
        meant, and would tell the reader what the secret is.
        """
        self.texts, self._paths, self._names = frozenset(texts), frozenset(paths), frozenset(names)

    def plus(self, texts: Iterable[str], names: Iterable[str] = ()) -> Secrets:
        return Secrets(self.texts.union(texts), self._paths, self._names.union(names))

    @cached_property
    def _spelt(self) -> dict[str, set[str]]:
        """The secrets that each spelling stands for."""
        spelt: dict[str, set[str]] = {}
        named = Search(self.texts).found_in(" ".join(self._names)) if self._names else set()
        for secret in self.texts - named:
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

    def are_broken(self, text: str, parsed: Any) -> bool:
        """Say whether a secret in `text` is not whole in what was parsed from it, each time that it stands there.

        A parser may cut a secret at a comment, split it, fold its lines, unescape it, or read it as a number.
        """
        nodes = list(walk(parsed))
        keys = (address[-1] for address, _, _ in nodes if address and isinstance(address[-1], str))
        kept = "\0\n".join([*keys, *(str(value) for _, value, _ in nodes if not isinstance(value, (dict, list)))])
        short = {each for each in self.texts if len(each) < SHORTEST and each in text}
        return any(_is_missed(each, text, kept) for each in self.found_in(text) | short)

    def refuse_in_keys(self, text: str, parsed: Any, name: str) -> None:
        """Inside {...}, what follows a comma becomes a key with no value. No key is ever masked.

        A secret that looks like a map or a list may have been inserted for its keys.
        """
        keys = [str(address[-1]) for address, value, _ in walk(parsed) if address and value is None]
        for secret in (each for each in self.texts if "," in each and not _COLLECTION.search(each)):
            pieces = tuple(filter(None, map(str.strip, secret.split(",")[1:])))
            if any(key.startswith(pieces) for key in keys) and Secrets([secret]).are_broken(text, parsed):
                raise Failure(
                    f"YAML splits a secret in {name} at a comma, and makes a key of the rest. "
                    "Insert the secret with to_json, as in {password: {{ vault_password | to_json }} }."
                )

    def mask_text(self, text: str, keep_lines: bool = False) -> str:
        return URL_PASSWORD.sub(rf"\1{MASK}", self.replaced(text, MASK, keep_lines))

    def replaced(self, text: str, mask: str, keep_lines: bool = False) -> str:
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
            parts += [text[done:start], mask, f"\n{mask}" * line_breaks]
            done = end
        return "".join([*parts, text[done:]])

    def mask_tree(self, values: Any) -> Any:
        """Return a copy of the values that is safe to show. Those that only look secret are masked too."""

        def without_known(path: KeyPath, scalar: Any) -> Any:
            if path in self._paths:
                return MASK
            return self.mask_text(scalar) if isinstance(scalar, str) else scalar

        return masked(with_scalars(values, without_known))


def declared_leaves(value: Any, keys: Collection[str], texts: Collection[str]) -> dict[KeyPath, Any]:
    """Return the scalars that lie under one of the dotted `keys`, or that are or contain one of `texts`."""
    texts = frozenset(texts)
    secrets = _secrets_of(texts)
    return {
        path: leaf
        for path, leaf in (scalars(value) if keys or texts else ())
        if is_secret(leaf, True) and (str(leaf).strip() in texts or secrets.finds(str(leaf)) or _is_named(keys, path))
    }


def _is_named(keys: Collection[str], path: KeyPath) -> bool:
    """The entries of `env+` have other indexes than they will have in `env`, so there an index names all."""
    if not keys or matches_key(keys, ".".join(path)):
        return bool(keys)
    plain = unsigned(path)
    return plain != path and matches_key((_INDEX.sub("*", each) for each in keys), ".".join(plain))


@lru_cache(maxsize=4)
def _secrets_of(texts: frozenset[str]) -> Secrets:
    """Each release of a stack, and each value that is explained, is searched for the same texts."""
    return Secrets(texts)


def _spellings(secret: str) -> Iterator[str]:
    if len(secret) < SHORTEST:
        return
    data = secret.encode(errors="replace")
    for text in (secret, secret.replace("'", "''"), _quoted(secret), _quoted(secret).translate(_GO_JSON)):
        yield from (text, _quoted(text), _quoted(text).translate(_GO_JSON))
    yield from (json.dumps(secret)[1:-1], quote_plus(data, safe=""), quote(data, safe=""), secret.translate(_GO_HTML))
    yield from (line.strip() for line in secret.splitlines() if len(line.strip()) >= 4 * SHORTEST)
    yield from (base64.b64encode(data).decode(), hashlib.sha256(data).hexdigest())
    if len(data) < _SHORTEST_INSIDE:
        return
    yield from (secret.upper(), secret.lower())
    for shift in range(3):
        # Inside a longer text, the letters at both ends also depend on the bytes beside the secret.
        yield base64.b64encode(bytes(shift) + data).decode()[(shift * 4 + 2) // 3 : (shift + len(data)) * 4 // 3]


def _is_missed(secret: str, text: str, kept: str) -> bool:
    """A copy in a comment may go. What looks like a comment may be kept in a block, and then makes up for no other."""
    if _count(secret, kept) >= _count(secret, text):
        return False
    return _count(secret, kept, has_comments=True) < _count(secret, text, has_comments=True)


def _count(secret: str, text: str, has_comments: bool = False) -> int:
    """A secret that to_json has escaped counts too. One inside a comment does not, unless its lines go on below."""
    spelt = "|".join(map(re.escape, (json.dumps(secret)[1:-1], _quoted(secret), secret)))
    pattern = f"({spelt})|{_COMMENT}" if has_comments and "\n" not in secret else f"({spelt})"
    return sum(map(bool, re.findall(pattern, text, re.MULTILINE)))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
