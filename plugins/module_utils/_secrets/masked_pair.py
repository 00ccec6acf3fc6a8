"""Masks the secrets in two versions of an object, and marks those that changed."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from .._model.manifest import Object
from .secrecy import MASK, holds_secret, mask_inline
from .secrets import Secrets
from .stand_ins import counterparts, traced_lines

_CHANGED = " (changed)"
_IDENTITY = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "generateName"), ("metadata", "namespace"))
# A chart hashes its Secret to restart the pods, and a short secret can be guessed from that.
_DIGEST_KEY, _DIGEST = re.compile("(?i)checksum|hash"), re.compile("[0-9a-f]{8,}")


class _Sides(NamedTuple):
    old: Any
    new: Any
    twin: Any  # `new` as it renders with stand-ins


def masked_pair(
    old: Object, new: Object, twin: Object | None, secrets: Secrets, hide_all: bool = False
) -> tuple[Object, Object]:
    """`twin` is None if no secret can have reached `new`. `secrets` knows the stand-ins too."""
    sides = _Sides(old, new, new if twin is None else twin)
    is_secret = "Secret" in (old.get("kind"), new.get("kind"))
    before, after = (_Side(is_new, is_secret, secrets).shown(sides, secret=hide_all) for is_new in (False, True))
    return before, after


def is_digest(key: str, value: Any) -> bool:
    return bool(_DIGEST_KEY.search(key) and _DIGEST.fullmatch(str(value)))


class _Side:
    def __init__(self, is_new: bool, is_secret: bool, secrets: Secrets) -> None:
        self._is_new, self._is_secret, self._secrets = is_new, is_secret, secrets

    def shown(self, sides: _Sides, path: tuple[str, ...] = (), secret: bool = False) -> Any:
        value = sides.new if self._is_new else sides.old
        if isinstance(value, dict):
            return {
                key: self.shown(
                    _Sides(*(each.get(key) if isinstance(each, dict) else None for each in sides)),
                    (*path, key),
                    secret or self._hides(value, key, path),
                )
                for key in sorted(value)
            }
        if isinstance(value, list):
            entries = map(_Sides, *(counterparts(value, each) for each in sides))
            return [self.shown(each, (*path, ""), secret) for each in entries]
        if value is None or isinstance(value, bool) or path in _IDENTITY:
            return value
        shown = self._text(sides, secret)
        return value if shown == str(value) else shown

    def _hides(self, parent: Object, key: str, path: tuple[str, ...]) -> bool:
        if not path:
            return self._is_secret and key in ("data", "stringData")
        if is_digest(key, parent[key]):
            return True
        # A map such as a volume's `secret` refers to a secret, and holds none.
        return not isinstance(parent[key], (dict, list)) and holds_secret(parent, key)

    def _text(self, sides: _Sides, secret: bool) -> str:
        old, new, twin = (None if each is None or isinstance(each, (dict, list)) else str(each) for each in sides)
        if secret:
            return MASK + _CHANGED * (self._is_new and old not in (None, new))
        traced = self._traced(new, twin) if new is not None else []
        if self._is_new:
            known = {*(new if old is None else old or "").split("\n")} if new is not None else set()
            return "\n".join(x + _CHANGED * (x != real and real not in known) for real, x in traced)
        # An old secret is in no layer any more, but it stands where the new one does.
        as_new = dict(traced)
        old_lines = (old or "").split("\n")
        starts = {as_new[real].partition(MASK)[0] for real in as_new.keys() - old_lines if as_new[real] != real}
        lengths = sorted(set(map(len, starts)))

        def masked_line(real: str, scrubbed: str) -> str:
            return as_new.get(real) or next((real[:n] + MASK for n in lengths if real[:n] in starts), scrubbed)

        return "\n".join(map(masked_line, old_lines, self._scrubbed(old or "").split("\n")))

    def _traced(self, text: str, twin: str | None) -> list[tuple[str, str]]:
        """Return each line with its masked form."""
        parts = traced_lines(self._scrubbed(text), twin and self._scrubbed(twin))
        return list(zip(text.split("\n"), (start + MASK if rest else start for start, rest in parts)))

    def _scrubbed(self, text: str) -> str:
        return mask_inline(self._secrets.mask_text(text, keep_lines=True))
