"""Holds every edit of Helm's stored revisions. None lasts that would make Helm by hand delete more."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from .._base.errors import Failure
from .._helm.store import Store
from .._kube.cluster import Cluster
from .._kube.writer import ClusterWriter
from .._model import stamp
from .._model.manifest import RESOURCE_POLICY, Document, Object, Ref, annotated, join, objects_of, parse
from .._model.record import PENDING, History, Record
from .._plan.stored import served
from .._transform.legacy.convert import is_removed
from .._transform.legacy.in_place import convert_in_place

Edit = Callable[[Object], "Object | None"]


class RevisionEditor:
    def __init__(self, store: Store, cluster: Cluster, writer: ClusterWriter) -> None:
        self._store, self._cluster, self._writer = store, cluster, writer

    def label(self, record: Record, labels: Mapping[str, str | None]) -> None:
        edited = record.edited(labels)
        if edited.labels != record.labels:
            self._save(edited)

    def mark(self, history: History, marks: Mapping[str, str]) -> bool:
        """Puts the marks on every revision, since a rollback copies an old one's labels. It says if it wrote."""
        if history.latest is None or history.marks == marks:
            return False
        for record in self._store.reread(history.latest.key).records:  # the latest last, so a killed run is completed
            self.label(record, {name: marks.get(name) for name in stamp.MARKS})
        return True

    def fail_pending(self, history: History, how: str = "Interrupted") -> History:
        """Helm goes on from a failed revision. A rollback would free it too, but delete the revision's new volumes."""
        latest = history.latest
        if latest is None or latest.status not in PENDING:
            return history
        failed = self._save(latest.with_status("failed", f"{how} while {latest.status}"))
        return History((*history.records[:-1], failed))

    def fail_deployed(self, history: History, unfinished: Iterable[Record]) -> History:
        """Helm took the revision for a success. As a failed one, it is never the last good revision of a rollback."""
        # That success has also made Helm call the failed revision before it superseded, as if it had been good.
        bad = {each.revision for each in unfinished}
        earlier = [
            self._save(x.with_status("failed", x.payload["info"].get("description", "")))
            if x.revision in bad and x.status == "superseded"
            else x
            for x in history.records[:-1]
        ]
        failed = history.records[-1].with_status("failed", "It did not become ready, or did not pass its tests")
        # Its install hooks have all run, so the next run must upgrade.
        return History((*earlier, self._save(failed.edited({stamp.ACTION: "upgrade"}))))

    def modernise_for_upgrade(self, history: History) -> bool:
        """Helm cannot upgrade from a manifest with an API that is gone. This adds a revision, and says if it did."""
        base = history.deployed or history.current
        if not (base and _rewrite(base, self._served, hooks=False)):
            return False
        changes = _rewrite(base, lambda item: _served_in_place(item, base, self._cluster))
        renewed = base.edited(**changes).with_status(base.status, f"Revision {base.revision} in the APIs now served")
        self._save(renewed.as_revision(history.next_revision))
        if base.status == "deployed":
            self._save(base.with_status("superseded", base.payload["info"].get("description", "")))
        return True

    @contextmanager
    def completed_for_rollback(self, failed: Record, target: Record) -> Iterator[None]:
        """Lends the target's objects to the failed revision, since Helm 3 cannot roll back one that it lacks."""
        cluster, namespace = self._cluster, failed.key.namespace
        known = dict(cluster.identify(objects_of(failed.manifest), namespace))
        missing = _edited(target.manifest, lambda item: None if cluster.ref(item, namespace) in known else item)
        if not objects_of(missing):
            yield
            return
        with self._with_manifest(failed, join([*failed.manifest, *missing])):
            yield

    @contextmanager
    def keeping_all_but(self, going: Container[Ref], latest: Record) -> Iterator[None]:
        """Gives the other objects the keep policy in the manifest, for as long as Helm uninstalls the release."""

        def kept(stored: Object) -> Object | None:
            item = self._served(stored)
            stays = item and self._cluster.ref(item, latest.key.namespace) not in going
            return annotated(item, {RESOURCE_POLICY: "keep"}) if item and stays else item

        usable = latest.edited(**_rewrite(latest, self._served))
        marked = _edited(usable.manifest, kept)
        # Helm reads the policy from the top of a document, so each item of a List becomes a document.
        texts = (Document(each.source, "", ()).holding([item]) for each in marked for item in each.objects)
        if marked == usable.manifest:
            self._save(usable)
            yield
            return
        with self._with_manifest(usable, join(texts)):
            yield

    @contextmanager
    def _with_manifest(self, record: Record, manifest: str) -> Iterator[None]:
        """The edit lasts only as long as the block. Left in place, it would change what Helm by hand deletes."""
        self._save(record.edited(manifest=manifest))
        try:
            yield
        finally:
            with suppress(Failure):
                for left in self._store.reread(record.key).records:
                    if left.revision == record.revision:
                        self._save(left.edited(manifest=record.payload.get("manifest") or ""))

    def _served(self, item: Object) -> Object | None:
        return served(item, self._cluster)

    def _save(self, record: Record) -> Record:
        stored = "resourceVersion" in record.secret["metadata"]
        return Record(self._writer.replace(record.secret) if stored else self._writer.create(record.secret))


def _served_in_place(item: Object, record: Record, cluster: Cluster) -> Object | None:
    """The object gets the selector that the old cluster gave it, so that a rollback to this revision works."""
    with suppress(Failure):  # it was made anew by hand
        if is_removed(item, cluster):
            return convert_in_place(item, record.key, cluster).item
    return served(item, cluster)


def _edited(documents: Iterable[Document], edit: Edit) -> list[Document]:
    return [document.holding(filter(None, map(edit, document.objects))) for document in documents]


def _rewrite(record: Record, edit: Edit, hooks: bool = True) -> dict[str, Any]:
    """Returns the fields of the payload that `edit` changes."""
    changes: dict[str, Any] = {}
    manifest = _edited(record.manifest, edit)
    if manifest != record.manifest:
        changes["manifest"] = join(manifest)
    if hooks and _edited(record.hooks, edit) != record.hooks:
        texts = ((hook, join(_edited(parse(hook["manifest"], hook["path"]), edit))) for hook in record.payload["hooks"])
        changes["hooks"] = [{**hook, "manifest": text} for hook, text in texts if text]
    return changes
