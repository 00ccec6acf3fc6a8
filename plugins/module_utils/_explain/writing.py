"""Mistakes in how one file is written, whatever the chart."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.yaml.reader import walk
from .._model.layers import Layer
from .finding import Finding


def several_documents(layer: Layer, helm_major: int) -> Iterator[Finding]:
    later = [line for document, line in zip(layer.stream.documents[1:], layer.stream.starts[1:]) if document]
    if later:
        effect = "Helm 3 ignores this one" if helm_major == 3 else "Helm 4 merges them, but Helm 3 reads only the first"
        hint = f'The file holds several documents. {effect}. Remove the "---", or split the file.'
        yield Finding("multiple_documents", "", layer.name, later[0], hint)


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
