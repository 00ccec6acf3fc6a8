"""Writes readable YAML in which every value means the same to Helm and to PyYAML."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

from ..errors import Failure
from .library import pyyaml
from .reader import MAX_DEPTH
from .scalars import key_text, resolve

_CORE = "tag:yaml.org,2002:"
_WORD = re.compile(r"[A-Za-z_/][A-Za-z0-9_./-]*")
# A block would lose these: YAML normalises unusual line breaks, and Helm trims blank lines that end a document.
_UNSAFE_IN_BLOCK = re.compile("[\r\x85\u2028\u2029]|\\A\\s|\\s\\n\\Z")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_LOST = "<no value>"  # Helm cuts these words out of all that a template prints
_NO_FOLDING = 2**31 - 1


def write_document(value: Any) -> str:
    """`value` holds maps, lists, strings, numbers, booleans and None. The text ends with a newline."""
    yaml = pyyaml()
    text = str(yaml.serialize(_node(value, ()), Dumper=yaml.CSafeDumper, allow_unicode=True, width=_NO_FOLDING))
    return text.replace(_LOST, r"\x3C" + _LOST[1:])


def _node(value: Any, path: tuple[str, ...]) -> Any:
    yaml = pyyaml()
    if isinstance(value, (Mapping, list, tuple)) and len(path) >= MAX_DEPTH:
        raise Failure(f'"{path[0]}" is nested deeper than the limit of {MAX_DEPTH} levels. Flatten it.')
    if isinstance(value, Mapping):
        named = ((key_text(key), item) for key, item in value.items())
        pairs = [(_node(key, path), _node(item, (*path, key))) for key, item in named]
        return yaml.MappingNode(_CORE + "map", pairs, flow_style=False)
    if isinstance(value, (list, tuple)):
        items = [_node(item, (*path, str(index))) for index, item in enumerate(value)]
        return yaml.SequenceNode(_CORE + "seq", items, flow_style=False)
    if isinstance(value, str):
        if _SURROGATE.search(value):
            raise Failure(f'The value of "{".".join(path)}" is not valid Unicode. Encode binary data as base64.')
        # libyaml takes no subclass of str, and Ansible's strings are subclasses.
        return yaml.ScalarNode(_CORE + "str", "".join(value), style=_style(value))
    tag, text = _literal(value, path)
    return yaml.ScalarNode(_CORE + tag, text)


def _style(text: str) -> str | None:
    if _WORD.fullmatch(text) and resolve(text) == text:
        return None
    return "|" if "\n" in text and _LOST not in text and not _UNSAFE_IN_BLOCK.search(text) else '"'


def _literal(value: Any, path: tuple[str, ...]) -> tuple[str, str]:
    if value is None:
        return "null", "null"
    if isinstance(value, bool):
        return "bool", key_text(value)
    if isinstance(value, int):
        return "int", str(int(value))
    if isinstance(value, float) and math.isfinite(value):
        text = repr(float(value))
        return "float", text if "." in text else text.replace("e", ".0e")
    kind = "an infinite or undefined number" if isinstance(value, float) else f"of type {type(value).__name__}"
    raise Failure(f'The value of "{".".join(path)}" is {kind}, which Helm cannot take. Quote it.')
