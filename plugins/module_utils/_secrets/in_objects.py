"""Keeps track of the secrets that patches and manifests put into objects. No stored value holds those.

A revision records the lines on which they stand, beside its secret keys. So they stay masked after they have left the
task.
"""

from __future__ import annotations

from collections.abc import Iterator

from .._model.manifest import Document, name_of, objects_of
from .._model.merge import KeyPath, scalars
from .._model.record import Record
from .._model.release import ReleaseInputs
from .secret_keys import SecretKeys
from .secrets import Secrets

_ANY = ("", "objects")  # it is recorded with any such line, which spares other revisions the search


def secret_lines(inputs: ReleaseInputs, documents: list[Document]) -> list[KeyPath]:
    """Returns the paths that the record of these documents must know to be secret."""
    if not (inputs.values.secret_texts and (inputs.patches or inputs.places)):
        return []
    secrets = Secrets(inputs.values.secret_texts, names=map(name_of, objects_of(documents)))
    paths = [path for path, line in _lines(documents) if secrets.finds(line)]
    return [_ANY, *paths] if paths else []


def recorded_lines(record: Record) -> set[str]:
    keys = SecretKeys(SecretKeys.read(record.labels).digests)
    if _ANY not in keys:
        return set()
    return {line.strip() for path, line in _lines([*record.manifest, *record.hooks]) if path in keys}


def _lines(documents: list[Document]) -> Iterator[tuple[KeyPath, str]]:
    """The data of a Secret is masked anyway."""
    for item in objects_of(documents):
        for path, leaf in scalars(item):
            if not (item.get("kind") == "Secret" and path[0] in ("data", "stringData")):
                place = (*_ANY, str(item.get("kind")), name_of(item), *path)
                yield from (((*place, str(number)), line) for number, line in enumerate(str(leaf).split("\n")))
