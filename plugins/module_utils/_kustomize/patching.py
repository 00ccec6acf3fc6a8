"""Applies a release's patches to its rendered documents, hooks and CRDs included."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._base.yaml.reader import read_document
from .._base.yaml.writer import write_document
from .._helm.client import Helm
from .._model.manifest import Document, Object, annotated, annotations_of, objects_of, parse
from .._model.merge import digest
from .._model.object_patch import Patch
from .build import Job, build

_AT_ONCE = 200  # kustomize compares each object with all others


class Patched(NamedTuple):
    documents: list[Document]
    matches: dict[Patch, list[Object]]  # the objects that each patch was applied to


def patched(documents: list[Document], patches: Sequence[Patch], namespace: str, helm: Helm) -> Patched:
    """A target sees what the patches before it have made of an object.

    So each round gives every object its next patch, and kustomize runs as often as one object is patched.
    """
    matches: dict[Patch, list[Object]] = {each: [] for each in patches}
    if not patches:
        return Patched(documents, matches)
    results: list[Object | None] = list(objects_of(documents))
    waiting = {index: iter(patches) for index in range(len(results))}
    while waiting:
        jobs = {}
        for index, left in waiting.items():
            item = results[index]
            if item and (patch := next((each for each in left if each.target.selects(item, namespace)), None)):
                jobs[index] = Job(item, patch)
                matches[patch].append(item)
        indexes = list(jobs)
        for start in range(0, len(indexes), _AT_ONCE):
            batch = indexes[start : start + _AT_ONCE]
            for index, result in zip(batch, build([jobs[each] for each in batch], helm)):
                results[index] = result
        waiting = {index: waiting[index] for index in jobs}
    in_order = iter(results)
    return Patched([new for x in documents for new in _holding(x, [next(in_order) for _ in x.objects])], matches)


def _holding(document: Document, results: list[Object | None]) -> Iterator[Document]:
    """A changed document is read anew, since a patch may make a hook of it, or give it a resource policy."""
    pairs = list(zip(document.objects, results))
    if all(after is before or digest(after) == digest(before) for before, after in pairs):
        yield document
        return
    # Helm reads its annotations from the top of a List, for all the items.
    top = annotations_of(read_document(document.text, document.source))
    for before, after in pairs:
        inherited = {
            key: x for key, x in top.items() if key.startswith("helm.sh/") and key not in annotations_of(before)
        }
        if after:
            yield from parse(write_document(annotated(after, inherited)), document.source)
