"""Keeps track of the secrets that patches and manifests put into objects. No stored value holds those.

A revision records the lines on which they stand, beside its secret keys. So they stay masked after they have left the
task.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from .._model.manifest import Document, name_of, objects_of
from .._model.merge import KeyPath, scalars
from .._model.record import Record
from .._model.release import ReleaseInputs
from .secrecy import MASK, is_long_number
from .secret_keys import SecretKeys
from .secrets import Secrets

_ANY = ("", "objects")  # it is recorded with any such line, which spares other revisions the search
_NAMING_KEYS = ("apiVersion", "kind", "name", "namespace")
# Anywhere else, as in a ConfigMap or a custom resource, such a key may hold anything.
_WITH_NAMES = (
    *("metadata", "containers", "initContainers", "env", "ports", "volumes", "volumeMounts", "imagePullSecrets"),
    *("configMap", "subjects", "ownerReferences", "service", "names", "versions"),
)


def parsed_secrets(leaves: Iterable[tuple[KeyPath, Any]]) -> Iterator[str]:
    """Yields what must be masked of an object, or a part of one, that was parsed from a secret text."""
    for path, leaf in leaves:
        holder = next((step for step in reversed(path[:-1]) if not step.isdigit()), None)
        is_name = path[-1] in _NAMING_KEYS and (holder is None or holder in _WITH_NAMES or holder.endswith("Ref"))
        is_text = isinstance(leaf, str) or (leaf is not None and is_long_number(leaf))
        if is_text and not is_name and str(leaf).strip():
            yield str(leaf).strip()


def secret_lines(inputs: ReleaseInputs, documents: list[Document]) -> list[KeyPath]:
    """Returns the paths that the record of these documents must know to be secret."""
    if not (inputs.secret_texts and (inputs.patches or inputs.places)):
        return []
    secrets = Secrets(inputs.secret_texts, names=map(name_of, objects_of(documents)))
    paths = []
    for place, text in _texts(documents):
        masked = secrets.replaced(text, MASK, keep_lines=True)  # a secret may span lines
        paths += [path for (path, line), other in zip(_lines(place, text), masked.split("\n")) if line != other]
    return [_ANY, *paths] if paths else []


def recorded_lines(record: Record) -> set[str]:
    keys = SecretKeys(SecretKeys.read(record.labels).digests)
    if _ANY not in keys:
        return set()
    texts = _texts([*record.manifest, *record.hooks])
    return {line.strip() for place, text in texts for path, line in _lines(place, text) if path in keys}


def _lines(place: KeyPath, text: str) -> Iterator[tuple[KeyPath, str]]:
    return (((*place, str(number)), line) for number, line in enumerate(text.split("\n")))


def _texts(documents: list[Document]) -> Iterator[tuple[KeyPath, str]]:
    """The data of a Secret is masked anyway."""
    for item in objects_of(documents):
        for path, leaf in scalars(item):
            if not (item.get("kind") == "Secret" and path[0] in ("data", "stringData")):
                yield (*_ANY, str(item.get("kind")), name_of(item), *path), str(leaf)
