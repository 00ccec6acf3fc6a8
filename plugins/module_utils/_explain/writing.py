"""Mistakes in how one file is written, whatever the chart."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from typing import Any

from .._values.layers import Layer
from .._values.merge import KeyPath
from .._yaml.reader import Located, Mark
from .finding import Finding

_HELM_4_BUFFER = 4096


def writing_mistakes(layer: Layer, helm_major: int) -> Iterator[Finding]:
    yield from _several_documents(layer, helm_major)
    vault_lines = dict.fromkeys(layer.vault_lines, "")
    for path, mark in _marks(layer.stream.documents, (), set()):
        if mark.line in vault_lines:
            vault_lines[mark.line] = ".".join(path)
        if mark.repeats:
            hint = f"The key is also on line {mark.repeats[-1]}, and Helm drops all that stands there. Join the two."
            yield Finding("duplicate_key", ".".join(path), layer.name, mark.line, hint)
    for line, key in vault_lines.items():
        hint = "Helm would deploy the ciphertext of this !vault value. Move it to the inventory's override variable."
        yield Finding("vault_in_file", key, layer.name, line, hint)
    last_line = len(layer.text) - layer.text.rfind(b"\n") - 1
    if helm_major > 3 and last_line and last_line % _HELM_4_BUFFER == 0:
        hint = f"Helm 4 drops a last line of {last_line} bytes that has no newline. End the file with a newline."
        yield Finding("last_line_dropped", "", layer.name, layer.text.count(b"\n") + 1, hint)
    if helm_major > 3 and layer.text.startswith(codecs.BOM_UTF16_LE):
        yield Finding("encoding", "", layer.name, 1, "Helm 4 cannot read UTF-16. Save the file as UTF-8.")


def _several_documents(layer: Layer, helm_major: int) -> Iterator[Finding]:
    later = [line for document, line in zip(layer.stream.documents[1:], layer.stream.starts[1:]) if document]
    if later:
        effect = "Helm 3 ignores this one" if helm_major == 3 else "Helm 4 merges them, but Helm 3 reads only the first"
        hint = f'The file holds several documents. {effect}. Remove the "---", or split the file.'
        yield Finding("multiple_documents", "", layer.name, later[0], hint)


def _marks(documents: list[Any], path: KeyPath, seen: set[int]) -> Iterator[tuple[KeyPath, Mark]]:
    """An aliased map comes once."""
    for value in documents:
        if isinstance(value, (Located, list)) and id(value) not in seen:
            seen.add(id(value))
            for key, item in value.items() if isinstance(value, Located) else enumerate(value):
                if isinstance(value, Located):
                    yield (*path, str(key)), value.marks[str(key)]
                if isinstance(item, (dict, list)):
                    yield from _marks([item], (*path, str(key)), seen)
