"""Holds every edit of Helm's stored revisions. None lasts that would make Helm by hand delete more."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from .._base.errors import Failure
from .._helm.store import Store
from .._kube.api import ApiFailure
from .._kube.cluster import Cluster, unless_forbidden
from .._kube.writer import ClusterWriter
from .._legacy.convert import is_removed
from .._legacy.in_place import convert_in_place
from .._legacy.stored import served
from .._model import stamp
from .._model.claim_templates import REPLACING, Replacement, Sizes, with_sizes
from .._model.manifest import Document, Object, Ref, join, parse
from .._model.manifest_edits import edited
from .._model.merge import KeyPath
from .._model.record import CONVERSION, PENDING, History, Key, Record
from .._model.run_note import RunNote, note_labels
from .._secrets.secret_keys import SecretKeys

Edit = Callable[[Object], "Object | None"]


class Revisions:
    """These are the revisions of one release. `history` is what the last reading found, with our edits since."""

    def __init__(self, key: Key, history: History, store: Store, cluster: Cluster, writer: ClusterWriter) -> None:
        self.key, self.history = key, history
        self.locked = False  # this run holds the release's Lease
        self._store, self._cluster, self._writer = store, cluster, writer

    @property
    def latest(self) -> Record:
        return self.history.records[-1]

    def reread(self) -> History:
        self.history = self._store.reread(self.key)
        return self.history

    def claim(self, status: str, revision: int) -> dict[str, str]:
        """Returns the label that tells the next holder of the Lease that this pending revision was ours."""
        return {stamp.CLAIM: stamp.claim(status, revision) if self.locked else "none"}

    def label(self, record: Record, labels: Mapping[str, str | None]) -> None:
        labelled = record.edited(labels)
        if labelled.labels != record.labels:
            self._save(labelled)

    def hold_archives(self, record: Record, archives: Mapping[str, str]) -> None:
        """Puts these, in base64, beside the payload. Helm ignores them, and drops them when it rewrites the record."""
        secret = record.secret
        self._save(Record({**secret, "data": {"release": secret["data"]["release"], **archives}}))

    def note_hosts(self, labels: Mapping[str, str | None]) -> None:
        """Hosts do this at the same time and without the lock, so it is a patch. A rollback copies old labels."""
        if self.latest.edited(labels).labels != self.latest.labels:
            for record in self.reread().records:
                self._writer.patch(record.secret, {"metadata": {"labels": dict(labels)}})

    def mark(self, marks: Mapping[str, str], secret_paths: Collection[KeyPath]) -> None:
        """Records on every revision whose the release is, and which of its keys are secret.

        A rollback copies the labels of an old revision, and an old revision may hold the same secret.
        """
        latest = self.history.latest
        if latest is None or (self.history.marks == marks and SecretKeys.read(latest.labels).covers(secret_paths)):
            return
        names = {*stamp.MARKS, *self.history.marks, *marks}
        owners = {} if self.history.marks == marks else {name: marks.get(name) for name in names}
        for record in self.reread().records:  # the latest comes last, so the next run completes a killed one
            known = SecretKeys.read(record.labels)
            keys = {} if known.covers(secret_paths) else known.plus(secret_paths).labels()
            self.label(record, {**owners, **keys})

    def complete(self, description: str, events: Collection[str]) -> None:
        """Records the latest revision as Helm does a success. The hooks of these `events` have all succeeded."""
        *earlier, latest = self.reread().records
        for record in earlier:
            if record.status == "deployed":
                self._save(record.with_status("superseded", record.payload["info"].get("description", "")))
        hooks = [dict(each) for each in latest.payload.get("hooks") or ()]
        for hook in hooks:
            if any(event in events for event in hook.get("events") or ()):
                hook["last_run"] = {**(hook.get("last_run") or {}), "phase": "Succeeded"}
        self._save(latest.edited(hooks=hooks).with_status("deployed", description))

    def fail_pending(self, how: str = "Interrupted") -> None:
        """Helm goes on from a failed revision. A rollback would free it too, but delete the revision's new volumes."""
        latest = self.history.latest
        if latest and latest.status in PENDING:
            self._save(latest.with_status("failed", f"{how} while {latest.status}"))

    def fail_deployed(self, unfinished: Iterable[Record]) -> None:
        """Helm took the revision for a success. As a failed one, it is no success to `helm history` either."""
        # That success has also made Helm call the failed revision before it superseded, as if it had been good.
        for record in (self.history.find(each.revision) for each in unfinished):
            if record and record.status == "superseded":
                self._save(record.with_status("failed", record.payload["info"].get("description", "")))
        failed = self.latest.with_status("failed", "It did not become ready, or did not pass its tests")
        self._save(failed.edited({stamp.ACTION: "upgrade"}))  # its install hooks have all run

    def note_replacement(self, replacement: Replacement | None) -> None:
        """The note lets any later run create the StatefulSet that a killed one deleted. None removes it."""
        for record in self.history.possibly_live:
            noted = replacement._asdict() if replacement and record is self.history.base else None
            if record.payload.get(REPLACING) != noted:
                self._save(record.edited(None, **{REPLACING: noted}))

    def set_claim_sizes(self, ref: Ref, sizes: Sizes) -> None:
        """Every revision gets the sizes of the live StatefulSet, or the server would refuse a rollback to it."""

        def resized(item: Object) -> Object:
            return with_sizes(item, sizes) if self._cluster.ref(item, self.key.namespace) == ref else item

        for record in self.history.records:
            try:
                manifest = _edited(record.applied_manifest, resized)
            except Failure:  # nobody can roll back to a revision that cannot be read
                continue
            if manifest != record.applied_manifest:
                self._save(record.edited(manifest=join(manifest)))

    def modernise_for_upgrade(self, note: Callable[[Record], Mapping[str, str]]) -> None:
        """Helm cannot upgrade from a manifest with an API that is gone. This then adds a revision, with a `note`."""
        base, number = self.history.base or self.latest, self.history.next_revision
        if not _rewrite(base, self._served, hooks=False):
            return
        changes = _rewrite(base, lambda item: _served_in_place(item, base, self._cluster))
        noted = {**dict.fromkeys(note_labels(base.labels)), **note(base)}
        renewed = base.edited({**noted, stamp.UNPROVEN: str(number) if base.unproven else None}, **changes)
        renewed = renewed.with_status(base.status, CONVERSION.format(base.revision))
        self._save(renewed.as_revision(number))
        if base.status == "deployed":
            self._save(base.with_status("superseded", base.payload["info"].get("description", "")))

    def modernise_for_uninstall(self) -> None:
        """Helm cannot uninstall a manifest with an API that is gone either."""
        latest = self.latest
        self._save(latest.edited(self.claim("uninstalling", latest.revision), **_rewrite(latest, self._served)))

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
                self.reread()
                self.undo_edits()

    def undo_edits(self) -> None:
        """Left in place, an edit would change what Helm by hand deletes."""
        for record in self.history.records:
            if record.has_edits:
                self._save(record.edited(manifest=record.manifest_text))

    def _served(self, item: Object) -> Object | None:
        return served(item, self._cluster)

    def _save(self, record: Record) -> None:
        exists = "resourceVersion" in record.secret["metadata"]
        saved = Record(self._replace(record) if exists else self._writer.create(record.secret))
        records = {each.revision: each for each in (*self.history.records, saved)}
        self.history = History(tuple(records[number] for number in sorted(records)))

    def _replace(self, record: Record) -> Object:
        """An earlier run notes its end without the lock. That alone is no conflict."""
        try:
            return self._writer.replace(record.secret)
        except ApiFailure as error:
            known = self.history.find(record.revision)
            live = self._cluster.reread(record.secret) if error.conflict else None
            if not (known and live and _without_notes(known) == _without_notes(Record(live))):
                raise
        stored = live["metadata"]["labels"]
        names = note_labels({**known.labels, **stored})
        merged = record.edited({name: stored.get(name) for name in names if stored.get(name) != known.labels.get(name)})
        return self._writer.replace({**merged.secret, "metadata": {**live["metadata"], "labels": merged.labels}})


def replace_notes(record: Record, dropped: Iterable[str], note: RunNote, cluster: Cluster) -> None:
    """The run's locks are gone by now, so it is a patch. The UID keeps it from a later release of the same name."""
    labels, writer = {**dict.fromkeys(dropped), **note.labels()}, ClusterWriter(cluster)
    with unless_forbidden():
        writer.patch(record.secret, {"metadata": {"uid": record.secret["metadata"]["uid"], "labels": labels}})
        return
    writer.replace(record.edited(labels).secret)  # Helm itself needs no right to patch Secrets


def _without_notes(record: Record) -> tuple[object, ...]:
    labels = record.edited(dict.fromkeys(note_labels(record.labels))).labels
    return record.secret["metadata"]["uid"], labels, record.secret.get("data")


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
