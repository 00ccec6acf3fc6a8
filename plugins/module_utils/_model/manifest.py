"""Rendered YAML, split into documents and objects as Helm splits it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._base.errors import Failure
from .._base.yaml.reader import read_document
from .._base.yaml.writer import write_document

Object = dict[str, Any]

HOOK = "helm.sh/hook"
TEST_EVENTS = frozenset(("test", "test-success", "test-failure"))
RESOURCE_POLICY = "helm.sh/resource-policy"
OWNER_NAME = "meta.helm.sh/release-name"
OWNER_NAMESPACE = "meta.helm.sh/release-namespace"
MANAGED_BY = "app.kubernetes.io/managed-by"

_SEPARATOR = re.compile(r"^---[^\S\n]*\n?", re.MULTILINE)
_SOURCE = re.compile(r"\A# Source: (.*)\n")
_IN_CRDS = re.compile(r"[^/]+(/charts/[^/]+)*/crds/")
# Helm has types for the kinds of these groups. Discovery does not tell them from those that a CRD defines.
_BUILT_IN_GROUPS = frozenset(
    f"{name}.k8s.io"
    for name in (
        *("admissionregistration", "apiextensions", "authentication", "authorization", "certificates", "coordination"),
        *("discovery", "events", "flowcontrol.apiserver", "internal.apiserver", "networking", "node"),
        *("rbac.authorization", "resource", "scheduling", "storage", "storagemigration"),
    )
)


def is_custom(group: str) -> bool:
    """Says whether the objects of that API group are custom resources, as those of the Gateway API are too."""
    return "." in group and group not in _BUILT_IN_GROUPS


class Ref(NamedTuple):
    """This is an object's identity, which does not depend on its API version."""

    group: str
    kind: str
    namespace: str  # empty for an object of the whole cluster
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"

    @property
    def address(self) -> dict[str, str]:
        """This is how a result names the object."""
        return {"kind": self.kind, "namespace": self.namespace, "name": self.name}


@dataclass(frozen=True)
class Document:
    source: str  # the template that rendered it
    text: str
    objects: tuple[Object, ...]  # several for a List
    hooks: frozenset[str] = frozenset()
    policy: str | None = None  # helm.sh/resource-policy, which Helm reads from the top of a List for all its items

    @property
    def in_crds_folder(self) -> bool:
        return bool(_IN_CRDS.match(self.source))

    def holding(self, objects: Iterable[Object]) -> Document:
        """Returns the same document with other objects. If they are the same, so is its text."""
        new = tuple(objects)
        if new == self.objects:
            return self
        hook = {HOOK: ",".join(sorted(self.hooks))} if self.hooks else {}
        # Helm looks for a hook's annotation on the document alone, so a List's items must each carry it.
        marked = (item if HOOK in annotations_of(item) else annotated(item, hook) for item in new)
        text = "---\n".join(write_document(self.with_policy(item)) for item in marked)
        return Document(self.source, text, new, self.hooks, self.policy)

    def with_policy(self, item: Object) -> Object:
        """Returns one of the objects with the resource policy of the whole document."""
        return item if self.policy is None else annotated(item, {RESOURCE_POLICY: self.policy})


def parse(text: str, source: str = "") -> list[Document]:
    documents = []
    for piece in _SEPARATOR.split(text):
        header = _SOURCE.match(piece)
        source, content = (header[1], piece[header.end() :]) if header else (source, piece)
        body = read_document(content, f"What {source} renders")
        if body:
            objects = tuple(items_in(body, source))
            hooks = str(annotations_of(body).get(HOOK) or "").lower().replace(",", " ").split()
            documents.append(
                Document(source, content, objects, frozenset(hooks), annotations_of(body).get(RESOURCE_POLICY))
            )
    return documents


def items_in(body: Any, source: str) -> Iterator[Object]:
    if not isinstance(body, dict):
        raise Failure(f"{source} renders something that is not a Kubernetes object. Correct the template.")
    if str(body.get("kind")).endswith("List") and isinstance(body.get("items", 0), (list, type(None))):
        for item in body["items"] or ():
            yield from items_in(item, source)
    else:
        yield body


def join(documents: Iterable[Document]) -> str:
    return "".join(f"---\n# Source: {each.source}\n{each.text}" for each in documents if each.objects)


def objects_of(documents: Iterable[Document]) -> list[Object]:
    return [item for document in documents for item in document.objects]


def dig(value: Any, *keys: str) -> Any:
    """Returns the value under `keys`, or None. Templates leave nulls wherever a section is empty."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def annotations_of(item: Object) -> dict[str, Any]:
    found = dig(item, "metadata", "annotations")
    return found if isinstance(found, dict) else {}


def annotated(item: Object, extra: dict[str, str]) -> Object:
    if not extra:
        return item
    return {**item, "metadata": {**(item.get("metadata") or {}), "annotations": {**annotations_of(item), **extra}}}


def name_of(item: Object) -> str:
    return str(dig(item, "metadata", "name") or "")


def hook_name(item: Object) -> str:
    """The server completes the name of a hook that has generateName."""
    return name_of(item) or f"{dig(item, 'metadata', 'generateName')}*"


def group_of(item: Object) -> str:
    return str(item.get("apiVersion") or "").rpartition("/")[0]


def is_crd(item: Object) -> bool:
    return item.get("kind") == "CustomResourceDefinition" and group_of(item) == "apiextensions.k8s.io"


def is_kept(item: Object) -> bool:
    return annotations_of(item).get(RESOURCE_POLICY) == "keep"


def is_terminating(live: Object) -> bool:
    return bool(dig(live, "metadata", "deletionTimestamp"))


def in_namespace(item: Object, namespace: str) -> Object:
    return {**item, "metadata": {**item["metadata"], "namespace": namespace}} if namespace else item


def owner_of(item: Object) -> tuple[str, str]:
    """Returns the namespace and name of the release that a live object belongs to, or empty texts."""
    return annotations_of(item).get(OWNER_NAMESPACE, ""), annotations_of(item).get(OWNER_NAME, "")


def owned_by(item: Object, namespace: str, release: str) -> Object:
    """Returns a copy with the marks by which Helm knows an object as that release's."""
    marked = annotated(item, {OWNER_NAME: release, OWNER_NAMESPACE: namespace})
    marked["metadata"]["labels"] = {**(marked["metadata"].get("labels") or {}), MANAGED_BY: "Helm"}
    return marked
