"""Helm's stored revisions of a release."""

from __future__ import annotations

import base64
import gzip
import json
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from .._base.errors import Failure
from . import stamp
from .clock import seconds_at
from .fields import Field, ListKey, with_value
from .manifest import Document, Object, dig, is_crd, name_of, objects_of, parse
from .manifest_edits import unedited

PENDING = ("pending-install", "pending-upgrade", "pending-rollback", "uninstalling")
CONVERSION = "Revision {} in the APIs now served"  # describes the revision that restates another


class Key(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def secret_name(key: Key, revision: int) -> str:
    return f"sh.helm.release.v1.{key.name}.v{revision}"


def spared_entry(item: Object, field: Field, charts_value: Any) -> list[Any]:
    """Returns the note that the stored manifest holds a controller's value at `field`, in place of the chart's."""
    return [_address(item), field, charts_value]


def _address(item: Object) -> list[Any]:
    return [item.get("kind"), dig(item, "metadata", "namespace"), name_of(item)]


@dataclass(frozen=True, eq=False)
class Record:
    secret: Object

    @property
    def labels(self) -> dict[str, str]:
        return self.secret["metadata"]["labels"]  # type: ignore[no-any-return]

    @property
    def key(self) -> Key:
        return Key(self.secret["metadata"]["namespace"], self.labels["name"])

    @property
    def revision(self) -> int:
        return int(self.labels["version"])

    @property
    def status(self) -> str:
        return self.labels["status"]

    @property
    def stamp(self) -> stamp.Stamp | None:
        return stamp.Stamp.read(self.labels)

    @property
    def claimed(self) -> bool:
        return self.labels.get(stamp.CLAIM) == stamp.claim(self.status, self.revision)

    @property
    def unproven(self) -> bool:
        """A run of ours made the revision, and no run has yet seen it become ready and pass its tests."""
        return str(self.revision) in self.labels.get(stamp.UNPROVEN, "").split(".")

    @property
    def is_reconciled(self) -> bool:
        """A run has done what Helm left undone. Whatever differs from the manifest since then is someone's edit."""
        return self.labels.get(stamp.RECONCILED) == str(self.revision)

    @property
    def is_good(self) -> bool:
        """The status alone does not tell: a later success or a failed rollback makes any revision superseded."""
        return self.status in ("deployed", "superseded") and not self.unproven

    @property
    def written_at(self) -> float:
        """The time is by the server's clock."""
        metadata = self.secret["metadata"]
        writes = (entry["time"] for entry in metadata.get("managedFields") or () if "time" in entry)
        return seconds_at(max([metadata["creationTimestamp"], *writes]))

    @cached_property
    def payload(self) -> dict[str, Any]:
        try:
            return dict(json.loads(gzip.decompress(base64.b64decode(base64.b64decode(self.secret["data"]["release"])))))
        except (KeyError, ValueError, OSError, EOFError, zlib.error):
            raise Failure(
                f'Secret "{name_of(self.secret)}" is not a readable Helm record. Restore it, or delete it.'
            ) from None

    @property
    def server_side(self) -> bool:
        return self.payload.get("apply_method") == "ssa"

    @cached_property
    def manifest_text(self) -> str:
        return unedited(self.payload.get("manifest") or "")

    @property
    def has_edits(self) -> bool:
        """A run is working on the release, or was killed before it could undo its edits of the manifest."""
        with suppress(Failure):  # an old revision that cannot be read
            return self.manifest_text != (self.payload.get("manifest") or "")
        return False

    @cached_property
    def manifest(self) -> list[Document]:
        """The objects are as the chart rendered them, and the texts as Helm stored them."""
        spared = json.loads(dig(self.payload, "chart", "metadata", "annotations", stamp.SPARED) or "[]")

        def as_rendered(item: Object) -> Object:
            for address, field, value in spared:
                if address == _address(item):
                    item = with_value(item, tuple(ListKey(*x) if isinstance(x, list) else x for x in field), value)
            return item

        return [
            replace(each, source=stamp.original_source(each.source), objects=tuple(map(as_rendered, each.objects)))
            for each in self.applied_manifest
        ]

    @cached_property
    def applied_manifest(self) -> list[Document]:
        """The objects are as Helm wrote them, and as a rollback writes them again."""
        return parse(self.manifest_text, f"revision {self.revision} of {self.key}")

    @cached_property
    def hooks(self) -> list[Document]:
        """Helm 3 stores a hook without its last newline, which a block scalar has in every render."""
        texts = ((hook["manifest"].removesuffix("\n") + "\n", hook["path"]) for hook in self.payload.get("hooks") or ())
        return [each for text, path in texts for each in parse(text, path)]

    @property
    def tests(self) -> list[Document]:
        return [each for each in self.hooks if each.hooks & {"test", "test-success"}]

    @property
    def test_phases(self) -> list[str | None]:
        """Says how each test last ended. Helm leaves those that follow a failed one as they were."""
        tests = (hook for hook in self.payload.get("hooks") or () if "test" in (hook.get("events") or ()))
        return [dig(hook, "last_run", "phase") for hook in tests]

    @property
    def passed_tests(self) -> bool:
        return all(phase == "Succeeded" for phase in self.test_phases)

    @property
    def rolled_back_to(self) -> int | None:
        """Helm 3 notes a rollback's target in the description alone."""
        described = re.fullmatch("Rollback to ([0-9]+)", str(dig(self.payload, "info", "description")))
        return dig(self.payload, "info", "rollback_revision") or (int(described[1]) if described else None)

    @property
    def is_conversion(self) -> bool:
        with suppress(Failure):
            return bool(re.fullmatch(CONVERSION.format("[0-9]+"), str(dig(self.payload, "info", "description"))))
        return False

    @property
    def was_failed(self) -> bool:
        """Says whether Helm described the revision as a failure, which a later status does not change."""
        with suppress(Failure):
            return bool(re.match(r'\w+ "[^"]+" failed', str(dig(self.payload, "info", "description"))))
        return False

    @property
    def chart_label(self) -> str | None:
        """Returns name-version, as `helm list` prints it, or None if the payload cannot be read."""
        with suppress(Failure):
            return "-".join(str(dig(self.payload, "chart", "metadata", part)) for part in ("name", "version"))
        return None

    @property
    def is_automatic_rollback(self) -> bool:
        """Says whether rollback_on_failure made this revision."""
        claimed = self.labels.get(stamp.CLAIM) == stamp.claim("pending-rollback", self.revision)
        return claimed and self.labels.get(stamp.ASKED_FOR) != str(self.revision)

    @property
    def rolled_back_by(self) -> str | None:
        """Names the option or the module of ours that made this revision by a rollback."""
        if self.labels.get(stamp.ASKED_FOR) == str(self.revision):
            return "release_rollback"
        return "rollback_on_failure" if self.is_automatic_rollback else None

    def repeats(self, other: Record) -> bool:
        """Says whether a rollback from this revision to the other would change nothing."""
        parts = (("config",), ("chart", "metadata"))
        same_inputs = all(dig(self.payload, *part) == dig(other.payload, *part) for part in parts)
        return same_inputs and self.manifest_text == other.manifest_text

    @property
    def applied_crds(self) -> list[str]:
        """Returns the names of the CRDs that we applied with this revision."""
        return str(dig(self.payload, "chart", "metadata", "annotations", stamp.CRDS) or "").split()

    @property
    def templated_crds(self) -> list[str]:
        """Returns the names of the CRDs in the manifest, which Helm counts as the release's own."""
        found = self.manifest if "CustomResourceDefinition" in self.manifest_text else []
        return [name_of(item) for item in objects_of(found) if is_crd(item)]

    def ships(self, crd: str) -> bool:
        with suppress(Failure):  # another release's damaged record must not stop this one
            return crd in self.crds
        return False

    @cached_property
    def crds(self) -> list[str]:
        """Returns the names of all its CRDs, also those that plain Helm installed, as far as its record tells."""
        files = (file for file in dig(self.payload, "chart", "files") or () if file["name"].startswith("crds/"))
        texts = (base64.b64decode(file["data"] or "") for file in files if file["name"].endswith((".yaml", ".yml")))
        folder = [document for text in texts for document in parse(text.decode(errors="replace"), "crds/")]
        others = (name_of(item) for item in objects_of([*self.hooks, *folder]) if is_crd(item))
        return sorted({*self.applied_crds, *self.templated_crds, *others})

    def edited(self, labels: Mapping[str, str | None] | None = None, **payload: Any) -> Record:
        """Helm believes the payload and selects by the labels, so the two are kept in step. None removes a label."""
        merged = {name: value for name, value in {**self.labels, **(labels or {})}.items() if value is not None}
        secret = {**self.secret, "metadata": {**self.secret["metadata"], "labels": merged}}
        if payload:
            content = {**self.payload, **payload}
            secret["metadata"]["labels"].update(status=content["info"]["status"], version=str(content["version"]))
            packed = base64.b64encode(gzip.compress(json.dumps(content).encode()))
            secret["data"] = {"release": base64.b64encode(packed).decode()}
        return Record(secret)

    def with_status(self, status: str, description: str) -> Record:
        return self.edited(info={**self.payload["info"], "status": status, "description": description})

    def as_revision(self, revision: int) -> Record:
        """Returns a copy that is not stored yet."""
        copy = self.edited(version=revision)
        name = secret_name(self.key, revision)
        return Record(
            {**copy.secret, "metadata": {"name": name, "namespace": self.key.namespace, "labels": copy.labels}}
        )


@dataclass(frozen=True)
class History:
    """The revisions are oldest first. When the latest revision is good, the superseded ones may be missing."""

    records: tuple[Record, ...] = ()

    @property
    def latest(self) -> Record | None:
        return self.records[-1] if self.records else None

    @property
    def current(self) -> Record | None:
        """Returns the latest revision, unless the release was uninstalled."""
        return self.latest if self.latest and self.latest.status != "uninstalled" else None

    def find(self, revision: int | None) -> Record | None:
        return next((record for record in self.records if record.revision == revision), None)

    @property
    def position(self) -> tuple[int, str | None]:
        return (self.latest.revision, self.latest.status) if self.latest else (0, None)

    @property
    def marks(self) -> dict[str, str]:
        """These are the latest revision's labels that say whose the release is."""
        labels = self.latest.labels if self.latest else {}
        return {name: text for name, text in labels.items() if name in stamp.MARKS or name.startswith(stamp.SUBCHART)}

    @property
    def next_revision(self) -> int:
        return self.position[0] + 1

    @property
    def deployed(self) -> Record | None:
        return next((record for record in reversed(self.records) if record.status == "deployed"), None)

    @property
    def base(self) -> Record | None:
        """An upgrade patches from this revision, whatever has failed since."""
        return self.deployed or self.current

    @property
    def last_applied(self) -> Record | None:
        """Returns the last revision that Helm took for a success, whether or not it passed its gates."""
        earlier = (record for record in reversed(self.records) if record.status == "superseded")
        return self.deployed or next(earlier, None)

    @property
    def last_good(self) -> Record | None:
        """Returns the last revision that passed its gates, since the release was last installed."""
        if self.deployed and self.deployed.is_good:
            return self.deployed
        for record in reversed(self.records):
            if dig(record.payload, "info", "deleted"):  # a new install calls an uninstalled revision superseded
                return None
            if record.is_good:
                return record
        return None

    @property
    def unfinished(self) -> list[Record]:
        """Returns the attempts since the last that Helm applied. Any part of each may have reached the cluster."""
        ends = (record.revision for record in self.records if record.status == "uninstalled")
        since = max([self.last_applied.revision if self.last_applied else 0, *ends])
        return [record for record in self.records if record.revision > since]

    @property
    def possibly_live(self) -> list[Record]:
        """Returns every revision whose objects may be in the cluster."""
        return [*filter(None, [self.deployed]), *self.unfinished] or list(filter(None, [self.current]))

    @property
    def needs_install(self) -> bool:
        """Says whether no install has run to its end. An upgrade would skip the install hooks."""
        latest = self.current
        if latest is None or latest.status in ("uninstalling", "pending-install"):
            return True
        if latest.status == "deployed":
            return False
        ours = latest.stamp and latest.stamp.revision == latest.revision
        return latest.labels.get(stamp.ACTION) == "install" if ours else self.last_applied is None
