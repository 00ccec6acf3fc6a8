"""Mistakes in how one file is written, whatever the chart."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.yaml.reader import walk
from .._model.edit_keys import ADD, REMOVE, is_edit, split_key
from .._model.layers import Layer
from .finding import Finding


def several_documents(layer: Layer, helm_major: int) -> Iterator[Finding]:
    later = [line for document, line in zip(layer.stream.documents[1:], layer.stream.starts[1:]) if document]
    if later:
        effect = "Helm 3 ignores this one" if helm_major == 3 else "Helm 4 merges them, but Helm 3 reads only the first"
        hint = f'The file holds several documents. {effect}. Remove the "---", or split the file.'
        yield Finding("multiple_documents", "", layer.name, later[0], hint)


def idle_signs(layer: Layer) -> Iterator[Finding]:
    """An ordinary list replaces the list below it, so nothing lies below the keys of its entries."""
    for part in layer.parts(4):
        for address, value, mark in walk(part):
            if isinstance(value, list) and isinstance(address[-1], str) and is_edit(address[-1], value, ()):
                holders = (str(key) for key, step in zip(address, address[1:]) if isinstance(step, int))
                if any(split_key(key)[1] not in (ADD, REMOVE) for key in holders):
                    hint = "Inside an ordinary list a sign edits nothing. Put + after the key of the outer list too."
                    line = mark.line if mark else None
                    yield Finding("unknown_key", ".".join(map(str, address)), layer.name, line, hint)


def key_mistakes(layer: Layer) -> Iterator[Finding]:
    vault_keys, seen = dict.fromkeys(layer.vault_lines, ""), set()
    for address, _value, mark in walk(layer.stream.documents):
        if mark and id(mark) not in seen:  # the entries of an aliased map count once
            seen.add(id(mark))
            key = ".".join(map(str, address[1:]))
            if mark.line in vault_keys:
                vault_keys[mark.line] = key
            if mark.repeats:
                hint = (
                    f"The key is also on line {mark.repeats[-1]}, and Helm drops all that stands there. Join the two."
                )
                yield Finding("duplicate_key", key, layer.name, mark.line, hint)
            if mark.merged_over:
                hint = f'The "<<" below the key makes Helm take the value of line {mark.line}. Move "<<" above the key.'
                yield Finding("duplicate_key", key, layer.name, mark.merged_over, hint)
    for line, key in vault_keys.items():
        hint = "Helm would deploy the ciphertext of this !vault value. Move it to the inventory's override variable."
        yield Finding("vault_in_file", key, layer.name, line, hint)
