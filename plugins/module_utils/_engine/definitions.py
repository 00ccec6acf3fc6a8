"""Creates and upgrades CRDs, which all releases of a cluster share. Nothing here deletes one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from .._cluster.api import ApiFailure
from .._cluster.cluster import CRD, Kind
from .._cluster.waiting import meets, wait_until
from .._drift.managers import managers_of
from .._errors import Failure
from .._helm.manifest import (
    HOOK,
    OWNER_NAME,
    OWNER_NAMESPACE,
    Object,
    annotations_of,
    dig,
    is_crd,
    is_terminating,
    name_of,
)
from .._records.record import History, Key, Record
from .context import Context
from .crd_merge import Merged, Used, keep_everything, keep_used_fields, keep_what_others_set, versions_of
from .release import Release

_ATTEMPTS = 5  # another release may write the same CRD at the same moment
_MOST_NAMED = 10


class Change(NamedTuple):
    before: Object | None
    after: Object


class Held(NamedTuple):
    """These parts of a CRD stay although the chart's copy lacks them."""

    name: str
    kept: list[str]
    reason: str

    def __str__(self) -> str:
        more = f" and {len(self.kept) - _MOST_NAMED} more" if self.kept[_MOST_NAMED:] else ""
        parts = ", ".join(self.kept[:_MOST_NAMED]) + more
        return f"CustomResourceDefinition {self.name} keeps {parts}, which the chart's copy lacks: {self.reason}."


def served_by(crd: Object) -> set[tuple[str, str]]:
    """Returns the apiVersion and kind of each resource that it defines."""
    versions = (version for version in dig(crd, "spec", "versions") or () if version.get("served"))
    return {(f"{crd['spec']['group']}/{version['name']}", crd["spec"]["names"]["kind"]) for version in versions}


def await_established(items: Sequence[Object], release: Release, context: Context) -> None:
    """Helm finds kinds through discovery, which lags behind the condition."""
    cluster, waiting = context.cluster, [item for item in items if is_crd(item)]

    def obstacle() -> str | None:
        cluster.rediscover()
        while waiting:
            live = cluster.get(CRD, "", name_of(waiting[-1])) or {}
            if not meets(live, "Established") or not all(cluster.serves(*kind) for kind in served_by(live)):
                return f"CustomResourceDefinition {name_of(waiting[-1])} is not Established"
            waiting.pop()
        return None

    if waiting:
        wait_until(obstacle, release.policy.manner.timeout, context.bench)


class CrdWriter:
    """Writes one release's CRDs. `changes` and `held` stay true when it fails halfway."""

    def __init__(self, release: Release, history: History, context: Context, dry_run: bool) -> None:
        self._release, self._history, self._context, self._dry_run = release, history, context, dry_run
        self._cluster = context.cluster
        # A release that runs beside this one may have written a CRD, but not yet its record.
        self._written: dict[str, set[Key]] = context.bench.once("written CRDs", dict)
        self.changes: list[Change] = []
        self.held: dict[str, Held] = {}

    def write(self, items: Sequence[Object]) -> CrdWriter:
        if self._release.policy.crds == "skip":
            return self
        for ref, item in {self._cluster.ref(item, self._release.key.namespace): item for item in items}.items():
            try:
                self._write(item, ref.namespace)
            except ApiFailure as error:
                if not error.forbidden:
                    raise Failure(f"The cluster refuses {ref}: {error}") from None
                self._context.bench.warn(
                    f"Release {self._release.key}: {ref} is left as it is, since you may not write it. "
                    "Have an administrator apply it, and set crds: skip."
                )
        return self

    def merge(self, item: Object, live: Object) -> tuple[Object, Held | None]:
        """Returns the chart's copy with all that must stay of the live one, and what that is."""
        name, new = name_of(item), keep_what_others_set(item, live)
        merged = keep_everything(new, live)
        if not merged.kept:
            return new, None
        reason = self._why_shared(live)
        if not reason:
            merged, reason = self._keep_used(new, live), "existing resources use them"
        return merged.crd, Held(name, merged.kept, reason) if merged.kept else None

    def _write(self, item: Object, namespace: str) -> None:
        kind, name = self._cluster.kind_of(item), name_of(item)
        if kind is None or (self._dry_run and namespace):  # its kind or namespace may be yet to come
            if self._dry_run:
                return None
            raise Failure(f"crds/ holds {item.get('kind')} {name}, whose kind is unknown. Move it to templates/.")
        if not self._dry_run:
            self._written.setdefault(name, set()).add(self._release.key)
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                return self._write_once(item, kind, namespace)
            except ApiFailure as error:
                if not (error.conflict and attempts_left):
                    raise
        return None

    def _write_once(self, item: Object, kind: Kind, namespace: str) -> None:
        live = self._cluster.get(kind, namespace, name_of(item))
        if live and is_terminating(live):
            if self._dry_run:
                self.changes.append(Change(None, item))
                return
            self._await_deletion(kind, namespace, live)
            live = self._cluster.get(kind, namespace, name_of(item))
        if live and (self._release.policy.crds == "create" or not is_crd(item)):
            return
        body, held = self.merge(item, live) if live else (item, None)
        body = {key: value for key, value in body.items() if key != "status"}
        body["metadata"] = self._metadata(item, namespace, live or {})
        written = self._cluster.replace(body, self._dry_run) if live else self._cluster.create(body, self._dry_run)
        self.held.update({held.name: held} if held else {})
        if not live or live["spec"] != written["spec"]:
            self.changes.append(Change(live, written))
        if not self._dry_run:
            self._cluster.mark_as_applied(written)

    def _await_deletion(self, kind: Kind, namespace: str, live: Object) -> None:
        def obstacle() -> str | None:
            still = is_terminating(self._cluster.get(kind, namespace, name_of(live)) or {})
            return f"{kind.name} {name_of(live)} is still being deleted, with all its resources" if still else None

        wait_until(obstacle, self._release.policy.manner.timeout, self._context.bench)

    def _metadata(self, item: Object, namespace: str, live: Object) -> dict[str, Any]:
        """What others added stays, and so does the owner."""
        theirs = live.get("metadata", {})
        ours = {key: value for key, value in annotations_of(item).items() if not key.startswith(HOOK)}
        owner = {key: value for key, value in annotations_of(live).items() if key in (OWNER_NAME, OWNER_NAMESPACE)}
        taken = self._release.policy.manner.take_ownership
        return {
            **theirs,
            "name": name_of(item),
            "namespace": namespace,
            "labels": {**theirs.get("labels", {}), **(dig(item, "metadata", "labels") or {})},
            "annotations": {**annotations_of(live), **ours, **({} if taken else owner)},
        }

    @cached_property
    def _records(self) -> list[Record]:
        return self._context.store.everywhere(self._release.key.namespace)

    def _why_shared(self, live: Object) -> str | None:
        """Returns None only if the records prove the live CRD to be this release's copy, and no other's."""
        name = name_of(live)
        shipping = {record.key for record in self._records if record.ships(name)} | self._written.get(name, set())
        others = sorted(map(str, shipping - {self._release.key}))
        if others:
            return f"release {', '.join(others)} ships it too"
        editors = managers_of(live, ("spec", "versions"))
        if editors:
            return f"{', '.join(sorted(editors))} wrote its versions"
        return None if any(each.ships(name) for each in self._history.standing) else "this release did not install it"

    def _keep_used(self, new: Object, live: Object) -> Merged:
        lost = [version for version in dig(live, "status", "storedVersions") or () if version not in versions_of(new)]
        if lost:
            raise Failure(
                f"The chart's CustomResourceDefinition {name_of(new)} drops the stored version {', '.join(lost)}. "
                "Migrate its resources and remove the version from status.storedVersions, "
                "or set crds: create to keep the old CRD."
            )

        def resources(version: str) -> Used:
            names = live["spec"]["names"]
            try:
                return self._cluster.select(Kind(f"{live['spec']['group']}/{version}", "", names["plural"], False))
            except ApiFailure as error:
                if not error.status:
                    raise
                return None  # we may not list them, or their webhook is down, so every field may be in use

        return keep_used_fields(new, live, resources)
