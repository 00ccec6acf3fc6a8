"""Edits stored manifests, which Helm takes for the truth about what to change and delete."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from .._cluster.cluster import NAMESPACE, Cluster
from .._errors import Failure
from .._helm.manifest import Document, Object, group_of, is_crd, join, name_of, objects_of, parse
from .._legacy.convert import convert, is_removed
from .._legacy.in_place import convert_in_place
from .record import History, Record
from .store import Store

Edit = Callable[[Object], "Object | None"]


def disown_precious(history: History, store: Store) -> None:
    """Helm deletes what leaves the manifest. With a CRD or the release's namespace, others' data would go too."""
    for record in {*history.standing, *filter(None, [history.last_good])}:
        _save(record, _rewrite(record, partial(_unless_precious, record.key.namespace)), store)


def _unless_precious(namespace: str, item: Object) -> Object | None:
    return None if is_crd(item) or (item.get("kind"), name_of(item)) == (NAMESPACE.name, namespace) else item


def modernise_for_upgrade(history: History, cluster: Cluster, store: Store) -> None:
    """Helm cannot upgrade from a manifest that holds an API that is gone. The old record stays as it is."""
    base = history.deployed or history.current
    changes = _rewrite(base, lambda item: _served(item, cluster), hooks=False) if base else {}
    if base and changes:
        changes = _rewrite(base, lambda item: _served_in_place(item, base, cluster))
        renewed = base.edited(**changes).with_status(base.status, f"Revision {base.revision} in the APIs now served")
        store.save(renewed.as_revision(history.next_revision))
        if base.status == "deployed":
            store.save(base.with_status("superseded", base.payload["info"].get("description", "")))


def complete_latest(history: History, cluster: Cluster, store: Store) -> None:
    """Uninstall and rollback read the latest manifest alone. After a failure, older objects are still there."""
    latest = history.records[-1]
    namespace = latest.key.namespace
    known = {cluster.ref(item, namespace) for item in objects_of(latest.manifest)}
    documents = list(latest.manifest)
    for record in reversed(history.standing):
        for document in record.manifest:
            extra = {cluster.ref(item, namespace): item for item in document.objects}
            documents.append(document.holding(item for ref, item in extra.items() if ref not in known))
            known.update(extra)
    grown: dict[str, Any] = (
        {"manifest": join(documents)} if len(objects_of(documents)) > len(objects_of(latest.manifest)) else {}
    )
    _save(latest, {**grown, **_rewrite(latest.edited(**grown), lambda item: _served(item, cluster))}, store)


def _served_in_place(item: Object, record: Record, cluster: Cluster) -> Object | None:
    """With the selector that the old cluster gave it, so that a rollback to this revision works."""
    with suppress(Failure):  # it was made anew by hand
        if is_removed(item, cluster):
            return convert_in_place(item, record.key, cluster).item
    return _served(item, cluster)


def _served(item: Object, cluster: Cluster) -> Object | None:
    if cluster.kind_of(item):
        return item
    if is_removed(item, cluster):
        return convert(item, cluster).item
    # A custom resource: under another version of its CRD, or gone with the CRD.
    kind = cluster.search(str(item.get("kind")), group_of(item))
    return {**item, "apiVersion": kind.api_version} if kind else None


def _edited(documents: Iterable[Document], edit: Edit) -> list[Document]:
    return [document.holding(filter(None, map(edit, document.objects))) for document in documents]


def _rewrite(record: Record, edit: Edit, hooks: bool = True) -> dict[str, Any]:
    """The fields of the payload that `edit` changes."""
    changes: dict[str, Any] = {}
    manifest = _edited(record.manifest, edit)
    if manifest != record.manifest:
        changes["manifest"] = join(manifest)
    if hooks and _edited(record.hooks, edit) != record.hooks:
        texts = ((hook, join(_edited(parse(hook["manifest"], hook["path"]), edit))) for hook in record.payload["hooks"])
        changes["hooks"] = [{**hook, "manifest": text} for hook, text in texts if text]
    return changes


def _save(record: Record, changes: dict[str, Any], store: Store) -> None:
    if changes:
        store.save(record.edited(**changes))
