"""Holds every edit of Helm's stored revisions. None lasts that would make Helm by hand delete more."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from .._base.errors import Failure
from .._helm.store import Store
from .._kube.cluster import Cluster
from .._kube.writer import ClusterWriter
from .._model import stamp
from .._model.manifest import Document, Object, Ref, join, parse
from .._model.manifest_edits import edited
from .._model.merge import KeyPath
from .._model.record import PENDING, History, Record
from .._plan.stored import served
from .._transform.legacy.convert import is_removed
from .._transform.legacy.in_place import convert_in_place

Edit = Callable[[Object], "Object | None"]


class RevisionEditor:
    def __init__(self, store: Store, cluster: Cluster, writer: ClusterWriter) -> None:
        self._store, self._cluster, self._writer = store, cluster, writer

    def label(self, record: Record, labels: Mapping[str, str | None]) -> None:
        labelled = record.edited(labels)
        if labelled.labels != record.labels:
            self._save(labelled)

    def note_hosts(self, latest: Record, labels: Mapping[str, str | None]) -> None:
        """Hosts do this at the same time and without the lock, so it is a patch. A rollback copies old labels."""
        if latest.edited(labels).labels != latest.labels:
            for record in self._store.reread(latest.key).records:
                self._writer.patch(record.secret, {"metadata": {"labels": dict(labels)}})

    def mark(self, history: History, marks: Mapping[str, str]) -> bool:
        """Puts the marks on every revision, since a rollback copies an old one's labels. It says if it wrote."""
        if history.latest is None or history.marks == marks:
            return False
        for record in self._store.reread(history.latest.key).records:  # the latest last, so a killed run is completed
            self.label(record, {name: marks.get(name) for name in stamp.MARKS})
        return True

    def note_secret_keys(self, history: History, paths: Collection[KeyPath]) -> bool:
        """Adds the keys to every revision, since an old one may hold the same value. It says if it wrote."""
        if history.latest is None or history.latest.secret_keys.covers(paths):
            return False
        for record in self._store.reread(history.latest.key).records:  # the latest last, so a killed run is completed
            self.label(record, record.secret_keys.plus(paths).labels())
        return True

    def fail_pending(self, history: History, how: str = "Interrupted") -> History:
        """Helm goes on from a failed revision. A rollback would free it too, but delete the revision's new volumes."""
        latest = history.latest
        if latest is None or latest.status not in PENDING:
            return history
        failed = self._save(latest.with_status("failed", f"{how} while {latest.status}"))
        return History((*history.records[:-1], failed))

    def fail_deployed(self, history: History, unfinished: Iterable[Record]) -> History:
        """Helm took the revision for a success. As a failed one, it is no success to `helm history` either."""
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
        renewed = base.edited({stamp.UNPROVEN: str(history.next_revision) if base.unproven else None}, **changes)
        renewed = renewed.with_status(base.status, f"Revision {base.revision} in the APIs now served")
        self._save(renewed.as_revision(history.next_revision))
        if base.status == "deployed":
            self._save(base.with_status("superseded", base.payload["info"].get("description", "")))
        return True

    def modernise_for_uninstall(self, latest: Record, labels: Mapping[str, str]) -> Record:
        """Helm cannot uninstall a manifest with an API that is gone either."""
        return self._save(latest.edited(labels, **_rewrite(latest, self._served)))

    @contextmanager
    def edited_for_helm(
        self, base: Record, withheld: Collection[Ref], lent: Collection[Document] = ()
    ) -> Iterator[None]:
        """Changes the manifest that Helm starts from, for as long as the block lasts."""
        namespace, manifest = base.key.namespace, base.manifest_text
        if withheld or lent:  # most upgrades need no edit, and so no second parse of the manifest
            manifest = edited(manifest, lambda item: self._cluster.ref(item, namespace) in withheld, lent)
        if manifest == base.manifest_text:
            yield
            return
        try:
            self._save(base.edited(manifest=manifest))
            yield
        finally:
            with suppress(Failure):  # then the next run does it
                self.undo_edits(self._store.reread(base.key))

    def undo_edits(self, history: History) -> bool:
        """Left in place, an edit would change what Helm by hand deletes. This says if it found one."""
        records = [each for each in history.records if each.has_edits]
        for record in records:
            self._save(record.edited(manifest=record.manifest_text))
        return bool(records)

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
