"""Masks the texts of secret_values in all that a module returns."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from .._base.text import with_texts
from .._model.urls import is_url
from .._secrets.secrets import Secrets
from .discreet import DiscreetModule, Result

# A word in an encrypted file may also be the name of a release, a chart or an object.
_NAMES = ("name", "namespace", "kind", "chart", "chart_version", "app_version", "appversion", "umbrella", "version")
# Playbooks depend on these, which hold no value either.
_NOT_VALUES = (
    *_NAMES,
    *("status", "action", "health", "state", "revision", "updated", "blocked_by", "kept_crds", "digests"),
    *("override_files", "path", "checksum", "digest", "target", "run", "id", "undoes", "type", "outcome"),
)
# Below these, a key such as "name" is the user's.
_USERS_OWN = ("values", "release_values", "final_values", "value", "record")


class MaskingModule(DiscreetModule):
    """A secret that is a part of one of the `names`, or of a name in the options or the result, stays."""

    def __init__(self, options: Mapping[str, Any], redacted: Collection[str] = ()) -> None:
        """The fields that are `redacted` already hold no secret, and a mask would garble them."""
        self.names: set[str] = set()
        self._redacted = redacted
        super().__init__(options)

    def shown(self, result: Result) -> Result:
        options = getattr(self, "params", None) or {}
        if texts := set(map(str, options.get("secret_values") or ())):
            releases = [options, *(each for each in options.get("releases") or () if isinstance(each, dict))]
            named = [{key: each.get(key) for key in ("name", "namespace")} for each in releases]
            secrets = Secrets(texts, names=[*self.names, *_names_in([named, result], self._redacted)])
            result = _masked(result, secrets, self._redacted)
        return super().shown(result)


def _names_in(value: Any, redacted: Collection[str]) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            if key in _NAMES and isinstance(item, str):
                yield item
            elif key not in (*_USERS_OWN, *redacted):
                yield from _names_in(item, redacted)
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _names_in(item, redacted)


def _masked(value: Any, secrets: Secrets, redacted: Collection[str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _masked_field(key, item, secrets, redacted) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_masked(item, secrets, redacted) for item in value]
    return secrets.mask_text(value) if isinstance(value, str) else value


def _masked_field(key: str, value: Any, secrets: Secrets, redacted: Collection[str]) -> Any:
    if key in _USERS_OWN:
        return with_texts(value, secrets.mask_text)
    if key == "override_files":  # a server may take its token in the URL's path
        return [secrets.mask_text(each) if is_url(each) else each for each in value]
    return value if key in (*_NOT_VALUES, *redacted) else _masked(value, secrets, redacted)
