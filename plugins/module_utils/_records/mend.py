"""Holds every edit of a stored manifest. None takes out an object that exists, so none makes Helm delete more later."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from .._cluster.cluster import Cluster
from .._errors import Failure
from .._helm.manifest import RESOURCE_POLICY, Document, Object, Ref, annotated, group_of, join, objects_of, parse
from .._legacy.convert import convert, is_removed
from .._legacy.in_place import convert_in_place
from .record import History, Record
from .store import Store

Edit = Callable[[Object], "Object | None"]


def modernise_for_upgrade(history: History, cluster: Cluster, store: Store) -> bool:
    """Helm cannot upgrade from a manifest that holds an API that is gone. This adds a revision, and says if it did."""
    base = history.deployed or history.current
    if not (base and _rewrite(base, lambda item: served(item, cluster), hooks=False)):
        return False
    changes = _rewrite(base, lambda item: _served_in_place(item, base, cluster))
    renewed = base.edited(**changes).with_status(base.status, f"Revision {base.revision} in the APIs now served")
    store.save(renewed.as_revision(history.next_revision))
    if base.status == "deployed":
        store.save(base.with_status("superseded", base.payload["info"].get("description", "")))
    return True


def complete_for_rollback(failed: Record, target: Record, cluster: Cluster, store: Store) -> None:
    """Adds the target's objects to the failed revision. Helm 3 cannot roll back one that exists but is not in it."""
    namespace = failed.key.namespace
    known = {cluster.ref(item, namespace) for item in objects_of(failed.manifest)}
    missing = _edited(target.manifest, lambda item: None if cluster.ref(item, namespace) in known else item)
    if objects_of(missing):
        store.save(failed.edited(manifest=join([*failed.manifest, *missing])))


@contextmanager
def keeping_all_but(going: Container[Ref], latest: Record, cluster: Cluster, store: Store) -> Iterator[None]:
    """Gives the other objects the keep policy in the manifest, for as long as Helm uninstalls the release."""

    def kept(stored: Object) -> Object | None:
        item = served(stored, cluster)
        stays = item and cluster.ref(item, latest.key.namespace) not in going
        return annotated(item, {RESOURCE_POLICY: "keep"}) if item and stays else item

    usable = latest.edited(**_rewrite(latest, lambda item: served(item, cluster)))
    # Helm reads the policy from the top of a document, so each item of a List becomes a document.
    texts = (
        Document(each.source, "", ()).holding([item])
        for each in _edited(usable.manifest, kept)
        for item in each.objects
    )
    changed = _edited(usable.manifest, kept) != usable.manifest
    store.save(usable.edited(manifest=join(texts)) if changed else usable)
    try:
        yield
    finally:
        with suppress(Failure):
            left = store.reread(latest.key).latest if changed else None
            if left and left.revision == latest.revision:
                store.save(left.edited(manifest=usable.payload["manifest"]))


def _served_in_place(item: Object, record: Record, cluster: Cluster) -> Object | None:
    """With the selector that the old cluster gave it, so that a rollback to this revision works."""
    with suppress(Failure):  # it was made anew by hand
        if is_removed(item, cluster):
            return convert_in_place(item, record.key, cluster).item
    return served(item, cluster)


def served(item: Object, cluster: Cluster) -> Object | None:
    """Returns the object under an API that the cluster serves, or None if its kind is gone."""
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
