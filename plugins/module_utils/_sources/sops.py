"""Has `sops` decrypt a values file, and keeps its ciphertext and that of a vault from being deployed."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .._base.errors import Failure
from .._base.process import find_program
from .._helm.client import Helm
from .._model.layers import Layer
from .._model.merge import KeyPath

_CIPHERTEXT = "ENC[AES256_GCM,"


def decrypted(layer: Layer, sops_path: str | None, helm: Helm) -> Layer:
    """Returns a layer that SOPS did not encrypt as it is."""
    documents = layer.documents(4)
    if not any(map(_has_metadata, documents)):
        return layer
    try:
        program = find_program("sops", helm.files.program(sops_path), "sops_path")
    except Failure as error:
        raise Failure(f"{layer.name} is encrypted with SOPS, but {error}") from None
    text, form = layer.text.removeprefix(codecs.BOM_UTF8), "yaml"
    if text.lstrip().startswith(b"{"):
        # SOPS encrypts a file whose ending it does not know as one text, under the key "data".
        form = "binary" if documents[0].keys() == {"data", "sops"} and not layer.name.endswith(".json") else "json"
    plain = helm.workspace.file("plain", b"")
    options = [f"--input-type={form}", f"--output-type={form}", f"--output={plain}"]
    output = helm.runner.run([program, "--decrypt", *options, str(helm.workspace.file("encrypted", text))])
    if output.status:
        cause = " ".join(re.sub(r"(?m)^\s*[|-] ", "", output.stderr).split())
        cause = re.sub("Input string .* does not match", "a value was put in by hand, and does not match", cause)
        raise Failure(
            f"{layer.name} is encrypted with SOPS, and sops cannot decrypt it: {cause}\nIf the key is missing, "
            "give it as by SOPS_AGE_KEY_FILE in the task's environment. It must need no passphrase, since nobody "
            'can be asked for one. Change such a file only with "sops edit".'
        )
    return replace(layer, text=plain.read_bytes(), source=None, secret=True)


def refuse_ciphertext(layer: Layer) -> None:
    if lines := layer.vault_lines:
        raise Failure(
            f"{layer.name}, line {lines[0]}: Helm would deploy this !vault value as ciphertext. "
            'Move it to the inventory, under "override", or pass it in "values".'
        )
    if _CIPHERTEXT.encode() not in layer.text.replace(b"\0", b""):  # UTF-16 has zeros between its letters
        return
    if path := next((path for document in layer.documents(4) for path in _ciphertexts(document, ())), None):
        raise Failure(
            f'{layer.name}: "{".".join(path)}" is ciphertext of SOPS, which Helm would deploy as it is. '
            'Give the whole encrypted file, with its "sops" section, as an override file.'
        )


def _has_metadata(value: dict[str, Any]) -> bool:
    return isinstance(value.get("sops"), dict) and str(value["sops"].get("mac")).startswith(_CIPHERTEXT)


def _ciphertexts(value: Any, path: KeyPath) -> Iterator[KeyPath]:
    """A whole encrypted object inside the values is meant for an operator that decrypts it in the cluster."""
    if isinstance(value, str) and value.startswith(_CIPHERTEXT):
        yield path
    elif isinstance(value, list) or (isinstance(value, dict) and not (path and _has_metadata(value))):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _ciphertexts(item, (*path, str(key)))
