"""Mistakes in how one file is written, whatever the chart."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._base.yaml.reader import Located, Mark
from .._model.layers import Layer
from .._model.merge import KeyPath
from .finding import Finding


def writing_mistakes(layer: Layer, helm_major: int) -> Iterator[Finding]:
    yield from several_documents(layer, helm_major)
    yield from _key_mistakes(layer)


def several_documents(layer: Layer, helm_major: int) -> Iterator[Finding]:
    later = [line for document, line in zip(layer.stream.documents[1:], layer.stream.starts[1:]) if document]
    if later:
        effect = "Helm 3 ignores this one" if helm_major == 3 else "Helm 4 merges them, but Helm 3 reads only the first"
        hint = f'The file holds several documents. {effect}. Remove the "---", or split the file.'
        yield Finding("multiple_documents", "", layer.name, later[0], hint)


def _key_mistakes(layer: Layer) -> Iterator[Finding]:
    vault_keys: dict[int | None, str] = dict.fromkeys(layer.vault_lines, "")
    for path, _value, mark in _entries(layer.stream.documents, (), set()):
        line = mark.line if mark else None
        if line in vault_keys:
            vault_keys[line] = ".".join(path)
        if mark and mark.repeats:
            hint = f"The key is also on line {mark.repeats[-1]}, and Helm drops all that stands there. Join the two."
            yield Finding("duplicate_key", ".".join(path), layer.name, line, hint)
    for line, key in vault_keys.items():
        hint = "Helm would deploy the ciphertext of this !vault value. Move it to the inventory's override variable."
        yield Finding("vault_in_file", key, layer.name, line, hint)


def _entries(values: list[Any], path: KeyPath, seen: set[int]) -> Iterator[tuple[KeyPath, Any, Mark | None]]:
    """The entries of an aliased map come once."""
    for value in values:
        if isinstance(value, (dict, list)) and id(value) not in seen:
            seen.add(id(value))
            marks = value.marks if isinstance(value, Located) else {}
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield (*path, str(key)), item, marks.get(str(key))
                if isinstance(item, (dict, list)):
                    yield from _entries([item], (*path, str(key)), seen)
