"""Finds the claims, Secrets and other objects that an object cannot do without."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from .._model.manifest import Object, Ref, is_crd

# Custom resources follow the spelling of Kubernetes' own fields, so a field's name tells what it refers to.
_FIELDS = (
    ("", "PersistentVolumeClaim", True, "claim(name)?|pvc(name)?"),
    ("", "Secret", True, "secrets?(name|ref|keyref)?"),
    ("", "ConfigMap", True, "configmaps?(name|ref|keyref)?"),
    ("", "ServiceAccount", True, "serviceaccount(name)?"),
    ("", "PersistentVolume", False, "volumename"),
    ("storage.k8s.io", "StorageClass", False, "storageclassname"),
    ("scheduling.k8s.io", "PriorityClass", False, "priorityclassname"),
)
_NO_REFERENCES = ("metadata", "data", "stringData", "binaryData")


def references(item: Object, namespace: str) -> Iterator[Ref]:
    """`namespace` is the object's own. An optional reference does not count: its target may be meant to go."""
    if not is_crd(item):
        yield from _below(item, namespace)


def _below(value: Any, namespace: str) -> Iterator[Ref]:
    if isinstance(value, list):
        for each in value:
            yield from _below(each, namespace)
    elif isinstance(value, dict) and value.get("optional") is not True:
        for field, inner in value.items():
            if field not in _NO_REFERENCES:
                yield from _named(str(field), inner, namespace)
                yield from _below(inner, namespace)


def _named(field: str, value: Any, namespace: str) -> Iterator[Ref]:
    kind = _kind_of(field)
    if kind is None:
        return
    group, name_of_kind, namespaced = kind
    for each in value if isinstance(value, list) else [value]:
        entry = each if isinstance(each, dict) else {"name": each}
        if isinstance(entry.get("name"), str) and entry.get("optional") is not True:
            place = str(entry.get("namespace") or namespace) if namespaced else ""
            yield Ref(group, name_of_kind, place, entry["name"])


@lru_cache(maxsize=4096)
def _kind_of(field: str) -> tuple[str, str, bool] | None:
    return next((each[:3] for each in _FIELDS if re.search(f"({each[3]})$", field.lower())), None)
