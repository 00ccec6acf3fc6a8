"""Turns inventory data into plain data, one value at a time.

Ansible can template a whole dictionary, but then an error quotes all of it, secrets included, and names no key.
"""

from __future__ import annotations

import datetime
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError

from ...module_utils._base.errors import Failure
from ...module_utils._base.yaml.reader import MAX_ALIAS_NODES, MAX_DEPTH
from ...module_utils._base.yaml.scalars import key_text
from ...module_utils._base.yaml.writer import write_document
from ...module_utils._model.merge import KeyPath
from ...module_utils._secrets.secrets import Secrets
from .._compat import is_inline_vault, is_omit_error, template_file
from .vault import vault_texts

OMITTED: Any = object()
_REFERENCE = re.compile(r"\{\{\s*([A-Za-z_]\w*)\s*\}\}")
_UNDEFINED = re.compile(r"'\w+' is undefined|has no attribute '?[\w.-]+'?")


class Renderer:
    """Without a templar, it only converts data that Ansible has already templated."""

    def __init__(self, templar: Any, variables: Mapping[str, Any]) -> None:
        self._templar, self._variables = templar, variables
        self._values = 0

    def render(self, name: str, raw: Any) -> Any:
        """Return maps, lists, strings, numbers, booleans and None; or OMITTED."""
        self._values = 0
        return self._plain(raw, (name,), self._templar is not None)

    def render_file(self, path: str) -> str:
        """Return what Ansible's lookup `template` makes of the file."""
        try:
            result = template_file(self._templar, path, self._variables)
        except Exception as error:
            source = Path(path).read_text(errors="replace") if os.access(path, os.R_OK) else ""
            raise self._explain(error, source, (path,), "put {% raw %} around braces that are") from None
        # Since ansible-core 2.19, a template that is one expression gives that expression's data.
        text = "".join(result) if isinstance(result, str) else write_document(self._plain(result, (path,), False))
        if re.search("[\ud800-\udfff\0]", text):
            raise Failure(f"{path} is not UTF-8 text. Save it as that.")
        return text

    def _plain(self, raw: Any, path: KeyPath, templated: bool) -> Any:
        self._values += 1
        if len(path) > MAX_DEPTH + 1:
            raise Failure(f"{path[0]} is nested deeper than the limit of {MAX_DEPTH} levels. Flatten it.")
        if self._values > MAX_ALIAS_NODES:
            raise Failure(f"{path[0]} expands past the limit of {MAX_ALIAS_NODES:,} values. Use fewer aliases.")
        if is_inline_vault(raw):
            return _decrypted(raw, path)
        if isinstance(raw, str):
            return self._template(raw, path) if templated and "{" in raw else self._text(raw)
        if isinstance(raw, Mapping):
            named = ((_key(key, path), item) for key, item in raw.items())
            pairs = ((key, self._plain(item, (*path, key), templated)) for key, item in named)
            return {key: item for key, item in pairs if item is not OMITTED}
        if isinstance(raw, (list, tuple)):
            items = (self._plain(item, (*path, str(index)), templated) for index, item in enumerate(raw))
            return [item for item in items if item is not OMITTED]
        return _scalar(raw, path)

    def _text(self, text: str) -> Any:
        # Before ansible-core 2.19, omit is a random text. join() drops Ansible's subclass and its marks.
        return OMITTED if text == self._variables.get("omit") else "".join(text)

    def _template(self, text: str, path: KeyPath) -> Any:
        try:
            value = self._templar.template(text)
        except Exception as error:
            if is_omit_error(error):
                return OMITTED
            raise self._explain(error, text, path, "write !unsafe before a value whose braces are") from None
        # Before ansible-core 2.19, "{{ name }}" turns a text that looks like JSON into data, and data with a date
        # in it into text. The variable itself is still right. An unsafe text comes back as it went in.
        reference = _REFERENCE.fullmatch(text)
        if reference and value != text and reference[1] in self._variables:
            source = self._variables[reference[1]]
            if isinstance(value, str) != (isinstance(source, str) or is_inline_vault(source)):
                return self._plain(source, path, True)
        return self._plain(value, path, False)

    def _explain(self, error: BaseException, text: str, path: KeyPath, escape: str) -> Failure:
        key = ".".join(path)
        # Each outer error quotes the data that it was templating.
        while inner := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
            error = inner
        if undefined := _UNDEFINED.findall(str(error)):
            return Failure(f"{key} cannot be templated: {undefined[-1]}. Define it, or give it a default().")
        cause = Secrets([text, *vault_texts([text], self._variables)]).mask_text(str(error).partition("\n")[0])
        return Failure(
            f"{key} cannot be templated: {cause.rstrip('.')}. Correct the expression, or {escape} meant for Helm."
        )


def _decrypted(raw: Any, path: KeyPath) -> str:
    try:
        return "".join(str(raw))
    except AnsibleError:
        raise Failure(
            f"{'.'.join(path)} is a vault value that cannot be decrypted. "
            "Give its password with --vault-password-file or --ask-vault-pass."
        ) from None


def _key(key: Any, path: KeyPath) -> str:
    plain = "".join(key) if isinstance(key, str) else _scalar(key, path)
    return "null" if plain is None else key_text(plain)


def _scalar(raw: Any, path: KeyPath) -> Any:
    if raw is None or isinstance(raw, bool):
        return raw
    if isinstance(raw, float) and not math.isfinite(raw):
        raise Failure(f"{'.'.join(path)} is an infinite or undefined number, which Helm cannot take. Write it as text.")
    if isinstance(raw, (int, float)):
        return int(raw) if isinstance(raw, int) else float(raw)
    if isinstance(raw, datetime.date):
        return raw.isoformat().replace("+00:00", "Z")
    raise Failure(f"{'.'.join(path)} is of type {type(raw).__name__}, which Helm cannot take. Write it as text.")
